/** Keeps a table of the spans of time in which each row of a keyed source held. */
import { MwError, type FileSet, type Shape } from '@mw/partitioned-store';
import { scanSql } from '@mw/partitioned-store/duckdb';
import { emptySql, rowHash } from '@mw/partitioned-store/duckdb/internal';
import { sameShape } from '@mw/partitioned-store/internal';
import type { PendingVersion, TableVersion } from '@mw/partitioned-store/internal';
import { fitHistory, valueColumns } from './history-columns.js';
import { hasKeyIn, listOf, type Staging } from './staging.js';
import { KEYED, type KeyedState } from './state.js';

/** What a load did to a keyed source. */
export interface HistoryChange {
  readonly owner: string;
  readonly key: readonly string[];
  /** The source's table afterwards. */
  readonly table: FileSet;
  /** A query of the keys that may have changed. Without it, any may have. */
  readonly keys?: string;
  /** The fingerprints of the source's rows. */
  readonly before: string | undefined;
  readonly after: string;
  /** In milliseconds since 1970. */
  readonly clock: number;
  /** For rows that say when they changed: a query of those of some keys, with their spans and `mw$deleted`. */
  readonly events?: (keys: string | undefined) => string;
  /** A query of the key and `valid_from` of rows that the user has given up. */
  readonly forgotten?: string;
}

/** A history's next version, before it is saved. */
export interface NextHistory extends PendingVersion {
  readonly state: TableVersion['state'];
  readonly owner: string;
}

/** Stages the spans that a change opens and closes. */
export async function stageHistory(
  staging: Staging,
  { table: stored, dir }: { readonly table: TableVersion | undefined; readonly dir: string },
  change: HistoryChange,
): Promise<NextHistory> {
  const { session } = staging;
  const { owner, key, table, events } = change;
  if (stored && stored.owner !== owner) {
    throw new MwError('NOT_OURS', `${stored.name} is in the way of the history of ${owner}`, {
      hint: `Rename whatever makes it, and run mw drop ${stored.name}.`,
    });
  }
  const last = KEYED.read(stored);
  // After a crash between the two saves, or a time with `history` off, any key may be out of step.
  const keys = last?.follows === change.before ? change.keys : undefined;
  const clock = Math.max(change.clock, last?.clock ?? 0);
  const now = `to_timestamp(0) + to_microseconds(${Math.round(clock * 1000)})`;
  const { shape, spans } = await fitHistory(session, table, stored);

  const scope = `${hasKeyIn(key, keys)}${events ? '' : ' and valid_to is null'}`;
  const old = `from (${spans}) where ${scope}`;
  const current = `from (${scanSql(table)}) where ${hasKeyIn(key, keys)}`;
  const parts = events
    ? byEvents(old, events(keys), change, now)
    : byClock(old, current, table, now);
  const rows = [emptySql(shape.columns), ...parts].join(' union all by name ');

  let version;
  if (stored && sameShape(stored, shape)) {
    await session.define('table', 'mw$spans', rows);
    ({ version } = await staging.merge(stored, dir, 'from "mw$spans"', scope));
  } else {
    const all = `${rows} union all by name from (${spans}) where (${scope}) is not true`;
    version = await staging.replace({ table: stored, dir }, shape, all);
  }
  const state: KeyedState = {
    key: [...key, 'valid_from'],
    follows: change.after,
    clock: version.changed.length > 0 ? clock : last?.clock,
  };
  return { ...version, state: KEYED.write(state), owner };
}

/** An open span closes once the table lacks its row, and a row with no open span gets one. */
function byClock(open: string, current: string, table: Shape, now: string): string[] {
  const columns = valueColumns(table);
  const hash = rowHash(columns);
  const end = `case when ${hash} not in (select ${hash} from (${current})) then greatest(valid_from, ${now}) end`;
  return [
    `select * replace (${end} as valid_to) from (${open})`,
    `select ${listOf(columns.map(({ name }) => name))}, ${now} as valid_from from (${current})
     where ${hash} not in (select ${hash} from (${open}))`,
  ];
}

/** The events decide from a key's first one on. Earlier spans stay, as no file may have their rows now. */
function byEvents(old: string, events: string, change: HistoryChange, now: string): string[] {
  const { key, table, forgotten } = change;
  const start = `coalesce(valid_from, '-infinity')`;
  const first = `select ${listOf(key)}, min(${start}) as "mw$first" from (${events}) group by all`;
  const span = `${listOf(key)}, ${start}`;
  const wanted = forgotten
    ? `((${span}) in (select ${span} from (${forgotten}))) is not true`
    : 'true';
  const end = `coalesce(least(valid_to, "mw$first"), greatest(valid_from, ${now}))`;
  return [
    `select * exclude ("mw$first") replace (${end} as valid_to)
     from (${old}) as old left join (${first}) as firsts using (${listOf(key)})
     where ${start} < coalesce("mw$first", 'infinity') and ${wanted}`,
    `select ${listOf(valueColumns(table).map(({ name }) => name))}, valid_from, valid_to
     from (${events}) where not "mw$deleted"`,
  ];
}
