/** Stages a snapshot or a batch of changes in a keyed table, and counts what it does. */
import { MwError, type Shape } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { contentOf, rowsIn, sameShape } from '@mw/partitioned-store/internal';
import { hasKeyIn, listOf, type Staging } from './staging.js';
import type { Digested } from './state.js';

/** A snapshot of a table, or a batch of changes to it. */
export interface KeyedChange {
  /** Only a snapshot can change it. */
  readonly shape: Shape;
  readonly key: readonly string[];
  /** A query that is cheap to run again, with at most one row for each key. */
  readonly rows: string;
  /** For a batch: a query of the keys that changed. Those that `rows` lacks are deleted. */
  readonly keys?: string;
  /** No key can be repeated in `rows`, so that needs no check. */
  readonly unique?: boolean;
  readonly history?: boolean;
  /** When the history's spans open and close, in milliseconds since 1970. */
  readonly clock?: number;
  /** A query of rejects, to replace the stored ones or to join them. */
  readonly rejects?: { readonly rows: string; readonly append?: boolean };
}

/** Hashing is slow, so the erased rows are found once, and then known by their keys. */
export async function withoutErased(
  session: Session,
  { rows, key }: KeyedChange,
  isErased: string | undefined,
) {
  if (isErased === undefined) return { rows, erased: 0 };
  await session.define(
    'table',
    'mw$erased',
    `select ${listOf(key)} from (${rows}) where ${isErased}`,
  );
  const erased = await countOf(session, 'from "mw$erased"');
  return {
    rows: erased > 0 ? `from (${rows}) where not ${hasKeyIn(key, 'from "mw$erased"')}` : rows,
    erased,
  };
}

/** The table's next version, and how many rows came, changed and went. */
export async function stageRows(
  staging: Staging,
  table: Digested | undefined,
  dir: string,
  change: KeyedChange,
) {
  const { session } = staging;
  const { shape, key, keys, rows } = change;
  const scope = hasKeyIn(key, keys);
  const fits = table !== undefined && sameShape(table, shape);
  if (table && !fits && keys !== undefined) throw new TypeError('a new shape needs a snapshot');
  const { version, gained } = fits
    ? await staging.merge(table, dir, rows, scope)
    : { version: await staging.replace({ table, dir }, shape, rows), gained: undefined };
  const given = table ? rows : scanSql(version);
  if (!change.unique) await checkUnique(session, given, key);

  const before = table ? rowsIn(contentOf(table, table.digests)) : 0;
  const after = rowsIn(version.content);
  let deleted = Math.max(0, before - after);
  if (table && gained !== 0 && key.every((name) => table.columns.some((c) => c.name === name))) {
    // A key's type may have changed along with the shape.
    const list = fits
      ? listOf(key)
      : key.map((name) => `${listOf([name])}::varchar as ${listOf([name])}`).join();
    deleted = await countOf(
      session,
      `from (select ${list} from (${scanSql(table)}) where ${scope}) as old
       anti join (select ${list} from (${rows})) as new using (${listOf(key)})`,
    );
  }
  const inserted = after - before + deleted;
  return {
    version,
    counts: { before, after, inserted, updated: (gained ?? after) - inserted, deleted },
  };
}

async function countOf(session: Session, rows: string): Promise<number> {
  return (await session.row<{ n: number }>(`select count(*)::double as n from (${rows})`)).n;
}

async function checkUnique(session: Session, rows: string, key: readonly string[]): Promise<void> {
  const values = key.map((name) => `${listOf([name])}::varchar`).join(', ');
  const [repeated] = await session.rows<{ value: string; n: number }>(
    `from (select concat_ws(', ', ${values}), count(*)::double from (${rows})
       group by ${listOf(key)} having count(*) > 1 limit 1) as found(value, n)`,
  );
  if (!repeated) return;
  throw new MwError(
    'REPEATED_KEY',
    `${repeated.n} rows have ${key.join(', ')} = ${repeated.value}`,
    {
      hint: 'Nothing was loaded. Give the source a `key` whose columns tell its rows apart.',
    },
  );
}
