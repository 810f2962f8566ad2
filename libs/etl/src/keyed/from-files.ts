/**
 * Works out a source's table from all the rows that its files gave. With a key, those are kept apart,
 * and the table shows the newest of each key.
 */
import type { DataFile, FileSet } from '@mw/partitioned-store';
import { scanSql } from '@mw/partitioned-store/duckdb';
import { digestFiles, identifier } from '@mw/partitioned-store/duckdb/internal';
import * as store from '@mw/partitioned-store/internal';
import type { PendingVersion, TableVersion } from '@mw/partitioned-store/internal';
import { historyTableName, type Ledger } from '../table/ledger.js';
import type { Target } from '../table/target.js';
import { stageHistory, type NextHistory } from './history.js';
import { checkDeleted, orderRows } from './newest.js';
import { hasKeyIn, listOf, readable, Staging } from './staging.js';
import { fingerprintOf, KEYED, type KeyRule } from './state.js';

/** All that a load saves of a source, apart from its rejects. */
export interface NextTables {
  readonly version: PendingVersion;
  readonly ledger: Ledger;
  /** The build state that a key needs, and the new files that only it names. */
  readonly keyed?: { readonly state: TableVersion['state']; readonly added: readonly DataFile[] };
  readonly history?: NextHistory;
  readonly abandon: () => Promise<void>;
}

/** How the rows came to change. */
export interface RowsChange {
  readonly rule: KeyRule | undefined;
  /** Every key must be worked out again. */
  readonly whole?: boolean;
  readonly clock?: number;
  /** A query of rows that the user has given up, which leave the history too. */
  readonly forgotten?: string;
  /** For a dry run: where to stage the history. */
  readonly historyDir?: string;
}

/** Whether a source's history must be brought in step, though its files have not changed. */
export function isHistoryBehind({ source, history, table, state }: Target): boolean {
  if (!source.history || !table) return false;
  return KEYED.read(history)?.follows !== fingerprintOf({ ...table, digests: state.digests });
}

/** @param rows All of the source's rows, as a load leaves them. If this fails, their new files go. */
export async function nextTables(
  target: Target,
  rows: PendingVersion,
  ledger: Ledger,
  change: RowsChange,
): Promise<NextTables> {
  const { session } = await target.open();
  const { version: stored } = target;
  const { rule } = change;
  const staging = new Staging(session);
  const abandon = () => staging.abandon();
  staging.track({ dir: rows.dir, files: rows.added });
  return staging.attempt(async () => {
    const hadKey = KEYED.read(stored)?.rows !== undefined;
    if (rule) {
      const apart = hadKey ? { rows, ledger } : await copyShared(staging, target, rows, ledger);
      const whole = change.whole === true || !hadKey;
      return { ...(await showNewest(staging, target, apart, { ...change, rule, whole })), abandon };
    }
    if (!stored || !hadKey) return { version: rows, ledger, abandon };
    const before = store.contentOf(stored, await digestFiles(session, stored, stored.digests));
    const changed = store.changedPartitions(before, rows.content);
    const computed = store.sortKeys([...rows.computed, ...changed]);
    return { version: { ...rows, computed, changed }, ledger, abandon };
  });
}

async function showNewest(
  staging: Staging,
  target: Target,
  { rows, ledger }: { rows: PendingVersion; ledger: Ledger },
  { rule, whole, clock = Date.now(), forgotten, historyDir }: RowsChange & { rule: KeyRule },
): Promise<Omit<NextTables, 'abandon'>> {
  const { session } = staging;
  const { name, version: stored, table: before, warehouse } = target;
  const { key, newest = '' } = rule;
  if (rule.deleted !== undefined) await checkDeleted(session, rows, rule.deleted);
  const all = readable(rows, target.dir);
  const generations = Object.fromEntries(
    rows.files.map(({ path }, n) => [all.files[n]?.path ?? path, ledger.generations[path] ?? 0]),
  );
  const ordered = orderRows(all, { ...ledger, generations }, rule);

  let keys;
  let version;
  if (!whole && stored && before && store.sameShape(stored, rows)) {
    const changed = { ...all, files: differingFiles(before, all) };
    await session.define(
      'table',
      'mw$keys',
      `select distinct ${listOf(key)} from (${scanSql(changed)})`,
    );
    keys = 'from "mw$keys"';
    await session.define('table', 'mw$newest', ordered.newest(keys));
    ({ version } = await staging.merge(stored, rows.dir, 'from "mw$newest"', hasKeyIn(key, keys)));
  } else {
    version = await staging.replace(
      { table: stored, dir: rows.dir },
      rows,
      ordered.newest(undefined),
    );
  }

  const dir = historyDir ?? warehouse.storageOf(historyTableName(name)).folder;
  const history = rule.history
    ? await stageHistory(
        staging,
        { table: target.history, dir },
        {
          owner: name,
          key,
          keys,
          clock,
          table: readable(version, target.dir),
          before: keys && before && fingerprintOf({ ...before, digests: target.state.digests }),
          after: fingerprintOf(rows),
          events: ordered.events,
          forgotten:
            forgotten &&
            `select ${listOf(key)}, ${identifier(newest)} as valid_from from (${forgotten})`,
        },
      )
    : undefined;
  const { columns, partitionBy, files, digests } = rows;
  const { deleted = '' } = rule;
  const isSecret = (target.conceal?.(deleted) ?? deleted) !== deleted;
  const shown = isSecret ? { ...rule, deleted: undefined, hidesDeleted: true } : rule;
  const state = {
    ...KEYED.write({ ...shown, rows: { columns, partitionBy, files, digests } }),
    ...store.STATE_FILES.write(files.map(({ path }) => path)),
  };
  return { version, ledger, keyed: { state, added: rows.added }, history };
}

function differingFiles(one: FileSet, other: FileSet): DataFile[] {
  const only = (files: readonly DataFile[], others: readonly DataFile[]) => {
    const paths = new Set(others.map(({ path }) => path));
    return files.filter(({ path }) => !paths.has(path));
  };
  return [...only(one.files, other.files), ...only(other.files, one.files)];
}

/**
 * When a source gets a key, its data files leave the Delta log, and another tool's vacuum may then
 * delete them. So the rows that are kept apart get files of their own.
 */
async function copyShared(staging: Staging, target: Target, rows: PendingVersion, ledger: Ledger) {
  const added = new Set(rows.added);
  const files = [];
  const digests: Record<string, string> = {};
  const generations: Record<string, number> = {};
  for (const old of rows.files) {
    const own = scanSql({ ...rows, dir: target.dir, files: [old] });
    const [file] = added.has(old) ? [old] : (await staging.write(rows.dir, rows, own, false)).files;
    if (!file) continue;
    files.push(file);
    digests[file.path] = rows.digests[old.path] ?? '';
    const generation = ledger.generations[old.path];
    if (generation) generations[file.path] = generation;
  }
  return { rows: { ...rows, files, added: files, digests }, ledger: { ...ledger, generations } };
}
