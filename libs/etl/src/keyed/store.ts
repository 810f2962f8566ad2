/** Stores the rows of a table that has one for each key, given all of them or those that changed. */
import { join } from 'node:path';
import { MwError, type Shape } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { digestFiles } from '@mw/partitioned-store/duckdb/internal';
import { contentOf, rowsIn, sameShape } from '@mw/partitioned-store/internal';
import type { PendingVersion, TableVersion, Warehouse } from '@mw/partitioned-store/internal';
import { ERASED, erasedRejects, erasedRows, readErasures } from '../erase/erasures.js';
import { eraseStored, isBehind } from '../erase/stored.js';
import { historyTableName, LEDGER, rejectsTableName } from '../table/ledger.js';
import { REJECTS_SHAPE } from '../table/rejects.js';
import type { SavedSource } from '../table/save.js';
import { stageHistory, type NextHistory } from './history.js';
import { hasKeyIn, listOf, readable, Staging } from './staging.js';
import { fingerprintOf, KEYED, type Digested } from './state.js';

/** Which table to change. */
export interface KeyedPlace {
  readonly warehouse: Warehouse;
  readonly name: string;
  /** Its newest version, if the caller has read that. */
  readonly table?: TableVersion;
  /** For a dry run: a folder for the new data files. */
  readonly keepIn?: string;
}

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

/** A change that is written, and that no version has yet. */
export interface StagedKeyed {
  /** `before` and `after` are the table's rows. `erased` are those that an erasure kept out. */
  readonly counts: Readonly<
    Record<'before' | 'after' | 'inserted' | 'updated' | 'deleted' | 'erased', number>
  >;
  readonly version: PendingVersion;
  readonly history?: PendingVersion;
  readonly rejects?: PendingVersion;
  /** Saves the rows and the caller's state in one version. */
  readonly save: (state: TableVersion['state'], how?: { direct?: boolean }) => Promise<SavedSource>;
  readonly abandon: () => Promise<void>;
}

/** Stages a change. Only the data files that gain or lose a row are written again. */
export async function stageKeyed(
  session: Session,
  place: KeyedPlace,
  change: KeyedChange,
): Promise<StagedKeyed> {
  const { warehouse, name, keepIn } = place;
  const { key, shape, clock = Date.now() } = change;
  const base = place.table ?? (await warehouse.latest(name));
  const erasures = await readErasures(warehouse.storage);
  const home = warehouse.storageOf(name).folder;
  const beside = async (other: string) => ({
    name: other,
    table: await warehouse.latest(other),
    dir: keepIn === undefined ? warehouse.storageOf(other).folder : join(keepIn, other),
  });
  const [historyAt, rejectsAt] = [
    await beside(historyTableName(name)),
    await beside(rejectsTableName(name)),
  ];
  const staging = new Staging(session);
  const table = base && { ...base, digests: await digestFiles(session, base, base.digests) };

  const { version, counts, history, rejects } = await staging.attempt(async () => {
    const isErased = erasedRows(erasures, name, shape);
    const rows = isErased ? `from (${change.rows}) where not ${isErased}` : change.rows;
    const erased = isErased ? await countOf(session, `from (${change.rows}) where ${isErased}`) : 0;
    const { version, counts } = await stageRows(staging, table, keepIn ?? home, {
      ...change,
      rows,
    });
    const history: NextHistory | undefined = change.history
      ? await stageHistory(staging, historyAt, {
          owner: name,
          key,
          clock,
          table: readable(version, home),
          keys: change.keys,
          before: table && fingerprintOf(table),
          after: fingerprintOf(version),
        })
      : undefined;
    let rejects;
    if (change.rejects) {
      const kept = `from (${change.rejects.rows}) where not ${erasedRejects(erasures, name, shape) ?? 'false'}`;
      const staged = await staging.write(rejectsAt.dir, REJECTS_SHAPE, kept);
      const replaced = change.rejects.append ? [] : (rejectsAt.table?.files ?? []);
      rejects = await staging.version(rejectsAt.table, staged, replaced);
    }
    return { version, counts: { ...counts, erased }, history, rejects };
  });

  const save: StagedKeyed['save'] = async (state, { direct = false } = {}) => {
    if (base && isBehind(base, erasures)) {
      await staging.abandon();
      await eraseStored(session, warehouse, base, erasures);
      throw new MwError('CONFLICT', 'rows were erased meanwhile', { table: name });
    }
    const saveBeside = async (at: typeof historyAt, next: PendingVersion | undefined) => {
      const saved =
        next && (await warehouse.save(at.name, at.table, { ...next, owner: name }, { direct }));
      const table = saved ?? (at.table?.owner === name ? at.table : undefined);
      return (
        table && { table, changed: next !== undefined && (!at.table || next.changed.length > 0) }
      );
    };
    const others = {
      rejects: await saveBeside(rejectsAt, rejects),
      history: await saveBeside(historyAt, history),
    };
    const ours = {
      ...KEYED.write({ key }),
      ...(erasures.count > 0 && ERASED.write(erasures.count)),
    };
    // A build keeps the results of a source's checks in its state too.
    const kept = KEYED.read(base) && !LEDGER.read(base) ? base?.state : undefined;
    const next = { ...version, state: { ...kept, ...state, ...ours } };
    return { table: await warehouse.save(name, base, next, { direct }), ...others };
  };
  return { counts, version, history, rejects, save, abandon: () => staging.abandon() };
}

async function stageRows(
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
