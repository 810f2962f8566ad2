/** Removes the start of a log, and with it the statistics and partition values of removed files. */
import type { Action, Remove } from '../log/actions.js';
import { checkpointPath, writeCheckpoint } from '../log/checkpoint.js';
import { CLEANUP_FOLDER, logStart, recordCleanup, recordedStart } from '../log/cleanup.js';
import { encodeEntry, entryPath, findEntry, LOG_FOLDER } from '../log/entries.js';
import { pathOf } from '../log/file-actions.js';
import type { Listing } from '../log/log.js';
import { WEEK_MS } from '../log/protocol.js';
import { replay } from '../log/snapshot.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import type { PathSet } from './path-set.js';

/** The log files that are not needed once the log starts at `start`, oldest first. */
export function expiredLogFiles(
  files: readonly StoredFile[],
  start: number,
  now: number,
): StoredFile[] {
  const isExpired = ({ path, modified }: StoredFile) => {
    // A writer has a week to ask whether its commit was among those removed.
    if (path.startsWith(`${CLEANUP_FOLDER}/`))
      return (recordedStart(path) ?? start) < start && modified < now - WEEK_MS;
    const version = Number(/^_delta_log\/(\d{20})\.[^/]+$/.exec(path)?.[1]);
    // Another writer's summary of several entries repeats their removals.
    return version < start || (version === start && path.endsWith('.compacted.json'));
  };
  return files.filter(isExpired).sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** What {@link cleanLog} does. */
export interface LogCleanup {
  readonly log: Listing;
  /** The version at which the log is to start. */
  readonly start: number;
  /** From {@link expiredLogFiles}. */
  readonly expired: readonly string[];
  /** The table's files that are still stored. A checkpoint names no removed file but these. */
  readonly stored: PathSet;
  /** Whether this vacuum has deleted any data file. */
  readonly hasDeleted: boolean;
}

/** Makes the log start with a checkpoint. The table stays whole if this stops at any step. */
export async function cleanLog(storage: Storage, cleanup: LogCleanup): Promise<void> {
  const { log, start, expired, hasDeleted } = cleanup;
  const entry = await findEntry(storage, start);
  const cleanEntry = entry && withoutValues(entry);
  if (start === 0 || (expired.length === 0 && !cleanEntry && !hasDeleted)) return;

  const commits = [];
  for (let version = log.oldest; version < start; version++) {
    const actions = await findEntry(storage, version);
    commits.push({ version, id: actions?.find((each) => each.commitInfo)?.commitInfo?.txnId });
  }
  // Another vacuum may have come in between. What we read before its start is then not to be trusted.
  const known = await logStart(storage);
  if (known > start) return;
  await removeChecksums(storage);
  await writeCheckpoints(storage, cleanup);
  const ids = commits.flatMap(({ version, id }) => (version >= known && id ? id : []));
  await recordCleanup(storage, start, ids);
  await storage.delete(expired);
  // This comes last: while earlier entries are there, a reader may replay this one on top of them.
  if (cleanEntry) await storage.put(entryPath(start), encodeEntry(cleanEntry));
}

/** On a local disk, Hadoop keeps a checksum beside each file, and would refuse one that we replace. */
async function removeChecksums(storage: Storage): Promise<void> {
  const names = (await storage.list(LOG_FOLDER)).filter((name) => /^\..+\.crc$/.test(name));
  await storage.delete(names.map((name) => `${LOG_FOLDER}/${name}`));
}

/** Writes the checkpoint of `start`, and again each later one that names a file that has gone. */
async function writeCheckpoints(storage: Storage, { log, start, stored }: LogCleanup) {
  const later = log.checkpoints.map(({ version }) => version).filter((version) => version > start);
  for (const version of new Set([...later, start])) {
    const table = await replay(storage, log, version);
    const tombstones = table.tombstones.filter((tombstone) => stored.has(pathOf(tombstone)));
    if (version > start && tombstones.length === table.tombstones.length) continue;
    await writeCheckpoint({ ...table, tombstones });
    const replaced = log.checkpoints.flatMap((each) =>
      each.version === version ? each.files : [],
    );
    await storage.delete(replaced.filter((path) => path !== checkpointPath(version)));
  }
}

/**
 * An entry without the values (statistics, partitions, conditions) of the rows that it removed.
 * Undefined if it has none to take out.
 */
function withoutValues(actions: readonly Action[]): Action[] | undefined {
  // The folders in such a path are partition values, so the whole action goes.
  const hasValuesInPath = ({ remove }: Action) => remove && pathOf(remove).includes('=');
  const hasValues = ({ stats, partitionValues }: Remove) =>
    Boolean(stats) || Object.keys(partitionValues ?? {}).length > 0;
  const omitted = actions.filter(hasValuesInPath).length;
  const info = actions.find(({ commitInfo }) => commitInfo)?.commitInfo;
  const parameters = Object.entries(info?.operationParameters ?? {});
  // Another writer's DELETE, UPDATE or MERGE records its conditions.
  const harmless = parameters.filter(([name]) => !/predicate/i.test(name));
  const isClean = !actions.some(({ remove }) => remove && hasValues(remove));
  if (isClean && omitted === 0 && harmless.length === parameters.length) return undefined;

  const commitInfo = {
    ...info,
    operationParameters: Object.fromEntries(harmless),
    ...(omitted > 0 && { omittedRemoves: omitted }),
  };
  const rest = actions.flatMap((action) => {
    if (action.commitInfo || hasValuesInPath(action)) return [];
    if (!action.remove) return action;
    const { path, deletionTimestamp, dataChange } = action.remove;
    return { remove: { path, deletionTimestamp, dataChange } };
  });
  return [{ commitInfo }, ...rest];
}
