/**
 * Brings the Delta logs into line with a release. Any writer may do so, any number of times: each
 * commit applies once, and no release is written until the one before has all of its commits.
 */
import pLimit from 'p-limit';
import { MwError } from '../errors.js';
import { commit, type Change } from '../log/commit.js';
import { listLog } from '../log/log.js';
import { openTable, type Snapshot } from '../log/snapshot.js';
import type { Storage } from '../storage/storage.js';
import { sameShape } from '../types/schema.js';
import { guardAgainstFormat1, keepFormat1Log, retireFormat1State } from './format-1.js';
import { checkNoClash, foreignCommits, readLogTail, withForeignCommits } from './other-writers.js';
import { VERSION_APP, VERSION_PARAMETER } from './other-writers.js';
import { readCommits, readRelease, writeCommits } from './release-files.js';
import type { Commits, StoredRelease } from './release-files.js';
import { damagedFile, missingEntry } from './stored-json.js';
import { tableStorage } from './table-names.js';
import type { TableVersion } from './table-version.js';
import { readVersion, versionPath } from './version-files.js';

/** The `txn` that gives the number of the release which a Delta commit is part of. */
const RELEASE_APP = 'mw-release';

const TABLES_AT_ONCE = 8;

/** Errors that trying again can't mend. One table's must not keep the others from being published. */
const LASTING = ['UNSUPPORTED_FEATURE', 'BAD_LOG', 'BAD_STATE', 'WRITERS_CLASH'];

/**
 * Makes a release's Delta commits, and records that it has them.
 * @param known Versions that need not be read again.
 * @returns With the commits, the errors of tables that could not have theirs. The next release tries those again.
 */
export async function finishRelease(
  warehouse: Storage,
  release: StoredRelease,
  known: readonly TableVersion[] = [],
): Promise<{ commits: Commits; errors: Map<string, MwError> }> {
  const previous = release.number > 1 && (await readRelease(warehouse, release.number - 1));
  const before = (previous && (await readCommits(warehouse, previous))) || {};
  const commits = Object.fromEntries(
    Object.entries(before).filter(([name]) => name in release.tables),
  );
  const errors = new Map<string, MwError>();
  const isFinished = async () => (await readCommits(warehouse, release)) !== undefined;

  const show = async ([name, number]: [string, number]) => {
    const table = tableStorage(warehouse, name);
    if (release.migrates) await retireFormat1State(table);
    if (before[name]?.shows === number) return;
    const version =
      known.find((each) => each.name === name && each.number === number) ??
      (await readVersion(table, name, number));
    if (!version) throw damagedFile(table, versionPath(number));
    // A table that has missed a commit gets more than the compaction of this release.
    const inStep = previous && before[name]?.shows === previous.tables[name];
    const how = { release: inStep ? release : { number: release.number }, isFinished };
    const delta = await commitVersion(table, version, how);
    if (name in release.tables) commits[name] = { delta, shows: number };
  };
  const limit = pLimit(TABLES_AT_ONCE);
  const outcomes = await Promise.allSettled(
    Object.entries({ ...release.migrates, ...release.tables }).map((entry) =>
      limit(show, entry).catch((error: unknown) => {
        if (!(error instanceof MwError && LASTING.includes(error.code))) throw error;
        errors.set(entry[0], error);
      }),
    ),
  );
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  for (const name of release.drops ?? []) await removeLog(warehouse, name, release, isFinished);
  if (await writeCommits(warehouse, release.number, commits)) return { commits, errors };

  // Another writer finished first. What failed here may have been dropped or vacuumed since.
  const made = (await readCommits(warehouse, release)) ?? commits;
  const unmade = [...errors].filter(([name]) => made[name]?.shows !== release.tables[name]);
  return { commits: made, errors: new Map(unmade) };
}

interface Showing {
  readonly release?: Pick<StoredRelease, 'number' | 'operation' | 'parameters'>;
  /** Whether another writer has done all of this. A table may have been dropped since. */
  readonly isFinished?: () => Promise<boolean>;
}

/** Makes a table's Delta log show a version, with what other writers have added since. Gives the Delta version. */
export async function commitVersion(
  table: Storage,
  version: TableVersion,
  { release, isFinished }: Showing = {},
): Promise<number> {
  for (;;) {
    const log = await listLog(table);
    const position = version.log?.version ?? -1;
    if (log && log.newest < position) throw missingEntry(table, log.newest + 1);
    if (!log && (await isFinished?.())) return 0;
    const newest = log && (await openTable(table, { version: log.newest }));
    const tail = log && (await readLogTail(table, log, version.log));
    const shownAt =
      tail?.own.findLast(({ shows }) => shows <= version.number)?.delta ?? Math.max(position, 0);
    if ((newest?.transactions.get(VERSION_APP) ?? 0) >= version.number) return shownAt;

    const wanted =
      newest && tail
        ? withForeignCommits(version, await foreignCommits(tail, version, newest), newest)
        : version;
    checkNoClash({ ...version, ...wanted });
    const change = changeTo(wanted, newest);
    if (!change) return shownAt;
    const transactions = [
      { appId: VERSION_APP, version: version.number },
      ...(release ? [{ appId: RELEASE_APP, version: release.number }] : []),
      ...((version.state ?? version.owner) ? await guardAgainstFormat1(table, newest) : []),
    ];
    const parameters = {
      [VERSION_PARAMETER]: String(version.number),
      ...(release && { release: String(release.number), ...release.parameters }),
    };
    const operation = release?.operation;
    try {
      const dataChange = operation !== 'OPTIMIZE';
      const full = { ...change, transactions, operation, parameters, dataChange, uploaded: true };
      return (await commit(newest ?? table, full)).version;
    } catch (error) {
      if (!(error instanceof MwError) || error.code !== 'CONFLICT') throw error;
    }
  }
}

/** Undefined if the log has just these files and columns already. */
function changeTo(
  wanted: Pick<TableVersion, 'columns' | 'partitionBy' | 'files'>,
  newest: Snapshot | undefined,
): Change | undefined {
  const logged = new Set(newest?.files.map(({ path }) => path));
  const kept = new Set(wanted.files.map(({ path }) => path));
  const add = wanted.files.filter(({ path }) => !logged.has(path));
  const remove = newest?.files.filter(({ path }) => !kept.has(path)) ?? [];
  const same = newest && sameShape(newest, wanted) && add.length + remove.length === 0;
  const shape = { columns: wanted.columns, partitionBy: wanted.partitionBy };
  return same ? undefined : { shape, add, remove };
}

/** Without its log, a folder is no Delta table. Its versions stay, for earlier releases. */
async function removeLog(
  warehouse: Storage,
  name: string,
  release: StoredRelease,
  isFinished: () => Promise<boolean>,
): Promise<void> {
  const table = tableStorage(warehouse, name);
  const paths = (await table.listFiles('_delta_log')).map(({ path }) => `_delta_log/${path}`);
  if (await isFinished()) return;
  await keepFormat1Log(warehouse, name, release, paths);
  // The newest go first, so that a reader meanwhile sees an earlier version and not a damaged log.
  await table.delete(paths.sort().reverse());
}
