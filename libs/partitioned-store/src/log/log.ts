/** The Delta transaction log: numbered files of actions, one JSON object a line. */
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { numberedName } from '../storage/durable.js';
import type { Storage } from '../storage/storage.js';
import { MwError } from '../errors.js';
import { CLEANUP_FOLDER, logStart } from './cleanup.js';
import type { Action, Add, Remove } from './actions.js';
import type { DataFile } from './file-set.js';
import { setField } from '../types/values.js';

export type * from './actions.js';

/** What a log's folder holds. */
export interface Listing {
  /** The first version that has an entry, and the last that has an entry or a checkpoint. */
  readonly oldest: number;
  readonly newest: number;
  /** The complete ones, newest first. Their files are paths in the table's storage. */
  readonly checkpoints: readonly { readonly version: number; readonly files: readonly string[] }[];
}

/** A checkpoint is one Parquet file, one of several parts, or (V2) a file that is named by a UUID. */
const CHECKPOINT_NAME =
  /^(?<version>\d{20})\.checkpoint\.(?:(?:\d{10}\.(?<of>\d{10})\.)?parquet|(?<uuid>[\da-fA-F-]{36}\.(?:json|parquet)))$/;

export const LOG_FOLDER = '_delta_log';

/** Where a version's entry is in the table's storage. */
export const entryPath = (version: number): string => `${LOG_FOLDER}/${numberedName(version)}`;

export async function hasEntry(storage: Storage, version: number): Promise<boolean> {
  return (await storage.read(entryPath(version), { start: 0, end: 1 })) !== undefined;
}

/**
 * Undefined if there is no table. `_last_checkpoint` would spare the listing, but only a listing
 * shows the entries beyond one that is missing.
 */
export async function listLog(storage: Storage): Promise<Listing | undefined> {
  const names = await namesInLog(storage);
  let [first, last] = ['~', ''];
  const parts = new Map<string, string[]>();
  for (const name of names) {
    if (name.length === 25 && /^\d{20}\.json$/.test(name)) {
      if (name < first) first = name;
      if (name > last) last = name;
      continue;
    }
    const { version, of = 1, uuid = '' } = CHECKPOINT_NAME.exec(name)?.groups ?? {};
    const key = `${version ?? ''}/${uuid}/${Number(of)}`;
    if (version) parts.set(key, [...(parts.get(key) ?? []), `${LOG_FOLDER}/${name}`]);
  }
  const checkpoints = [...parts]
    .filter(([key, files]) => key.endsWith(`/${files.length}`))
    .map(([key, files]) => ({ version: parseInt(key, 10), files }))
    .sort((a, b) => b.version - a.version);
  const newest = Math.max(last ? parseInt(last, 10) : -1, checkpoints[0]?.version ?? -1);
  return newest < 0
    ? undefined
    : { oldest: last ? parseInt(first, 10) : newest + 1, newest, checkpoints };
}

/** The names in a log's folder, without those before the start that a vacuum has recorded. */
async function namesInLog(storage: Storage): Promise<string[]> {
  let names = await storage.list(LOG_FOLDER);
  if (!names.includes(basename(CLEANUP_FOLDER))) return names;
  const start = numberedName(await logStart(storage), '');
  const hasCheckpoint = () => names.some((name) => name >= start && CHECKPOINT_NAME.test(name));
  // A vacuum may have come between the two listings.
  if (!hasCheckpoint()) names = await storage.list(LOG_FOLDER);
  // With no checkpoint, the record is left from a log that someone has deleted or replaced.
  return hasCheckpoint() ? names.filter((name) => name >= start) : names;
}

export async function needLog(storage: Storage): Promise<Listing> {
  const log = await listLog(storage);
  if (!log) throw new MwError('NO_TABLE', 'no Delta table here', { file: storage.folder });
  return log;
}

/** Calls `read` with a listing, and again with a new one if it fails because a vacuum came between. */
export async function withLog<T>(
  storage: Storage,
  read: (log: Listing) => Promise<T>,
  listed?: Listing,
): Promise<T> {
  const log = listed ?? (await needLog(storage));
  try {
    return await read(log);
  } catch (error) {
    const later = error instanceof MwError ? await listLog(storage) : undefined;
    if (!later || later.oldest <= log.oldest) throw error;
    return withLog(storage, read, later);
  }
}

/** The first version that the log can still give. */
export function oldestReadable({ oldest, checkpoints }: Listing): number {
  if (oldest === 0) return 0;
  return checkpoints.findLast(({ version }) => version + 1 >= oldest)?.version ?? 0;
}

/** The newest version of a table, if there is a table. */
export async function newestVersion(storage: Storage): Promise<number | undefined> {
  return (await listLog(storage))?.newest;
}

export function badEntry(file: string, fault: string, cause?: unknown): MwError {
  const hint = 'Restore it from a backup.';
  return new MwError('BAD_LOG', `this entry of the table's log is ${fault}`, { file, hint, cause });
}

/**
 * The actions of one version. A missing or damaged entry is an error. The oldest entry that a vacuum
 * kept may lack its removals, and then has `omittedRemoves`.
 */
export function readEntry(storage: Storage, version: number): Promise<Action[]> {
  return readActions(storage, entryPath(version));
}

/** Undefined if the log has no such entry. */
export async function findEntry(storage: Storage, version: number): Promise<Action[] | undefined> {
  const path = entryPath(version);
  const bytes = await storage.read(path);
  return bytes && parseActions(storage, path, bytes);
}

const ENTRIES_AT_ONCE = 32;

/** The entries from `first` to `last`, to replay. Several are read at once, to save round trips. */
export async function* readEntries(storage: Storage, first: number, last: number) {
  for (let from = first; from <= last; from += ENTRIES_AT_ONCE) {
    const length = Math.min(ENTRIES_AT_ONCE, last - from + 1);
    const paths = Array.from({ length }, (_, n) => entryPath(from + n));
    const contents = await Promise.all(paths.map((path) => storage.read(path)));
    for (const [n, path] of paths.entries()) {
      const actions = parseActions(storage, path, contents[n]);
      if (actions[0]?.commitInfo?.omittedRemoves)
        throw badEntry(join(storage.folder, path), 'incomplete without its checkpoint');
      yield actions;
    }
  }
}

export async function readActions(storage: Storage, path: string): Promise<Action[]> {
  return parseActions(storage, path, await storage.read(path));
}

function parseActions(storage: Storage, path: string, bytes: Buffer | undefined): Action[] {
  const bad = (fault: string, cause?: unknown) =>
    badEntry(join(storage.folder, path), fault, cause);
  if (!bytes) throw bad('missing');
  const lines = bytes
    .toString()
    .split('\n')
    .filter((line) => line.trim() !== '');
  let actions;
  try {
    actions = lines.map((line) => JSON.parse(line) as unknown);
  } catch (cause) {
    throw bad('damaged', cause);
  }
  if (actions.length === 0 || !actions.every(isAction)) throw bad('damaged');
  if ((actions[0]?.commitInfo?.actionCount ?? actions.length) !== actions.length)
    throw bad('cut short');
  return actions;
}

function isAction(line: unknown): line is Action {
  if (typeof line !== 'object' || line === null) return false;
  const { add, remove } = line as { add?: Partial<Add>; remove?: Partial<Remove> };
  if (add) return typeof add.path === 'string' && typeof add.size === 'number';
  return !remove || typeof remove.path === 'string';
}

/** The text of an entry. */
export function encodeEntry(actions: readonly Action[]): string {
  const lines = actions.map(({ commitInfo, ...action }) =>
    JSON.stringify(
      commitInfo ? { commitInfo: { ...commitInfo, actionCount: actions.length } } : action,
    ),
  );
  return `${lines.join('\n')}\n`;
}

const PLAIN_PATH = /^[\w=./-]*$/;

/** Where a logged file is: relative to the table's folder, or else absolute. */
export function pathOf({ path }: { readonly path: string }): string {
  if (PLAIN_PATH.test(path)) return path;
  if (path.startsWith('file:')) return fileURLToPath(path);
  if (/^[a-z][a-z0-9+.-]*:\//i.test(path))
    throw new MwError('UNSUPPORTED_FEATURE', 'this data file is not on a local disk', {
      file: path,
    });
  // Some writers leave a lone % as it is.
  return path.replace(/(%[0-9a-f]{2})+/gi, (codes) =>
    Buffer.from(codes.replaceAll('%', ''), 'hex').toString(),
  );
}

export function fileOf(add: Add): DataFile {
  const partition = {};
  // In the log, an empty partition value is NULL.
  for (const name in add.partitionValues)
    setField(partition, name, add.partitionValues[name] || null);
  const { path: uri, size, stats, modificationTime: modified, tags } = add;
  return {
    path: pathOf(add),
    partition,
    size,
    stats: stats || undefined,
    uri,
    modified,
    tags: tags ?? undefined,
    ...(add.deletionVector && { deletionVector: add.deletionVector }),
  };
}

/** Tells a file's deletion vectors apart. It is empty for a file that has none. */
export function deletionVectorId({ deletionVector }: Pick<Add, 'deletionVector'>): string {
  if (!deletionVector) return '';
  const { storageType, pathOrInlineDv, offset } = deletionVector;
  return `${storageType}${pathOrInlineDv}${typeof offset === 'number' ? `@${offset}` : ''}`;
}

const uriOf = ({ uri, path }: DataFile) =>
  uri ?? encodeURIComponent(path).replaceAll('%3D', '=').replaceAll('%2F', '/');

export function addAction(file: DataFile, dataChange: boolean): Action {
  if (file.deletionVector) {
    const problem = 'cannot write a data file that uses deletionVectors';
    throw new MwError('UNSUPPORTED_FEATURE', problem, { file: file.path });
  }
  const { partition: partitionValues, size, modified: modificationTime = 0, stats, tags } = file;
  return {
    add: { path: uriOf(file), partitionValues, size, dataChange, modificationTime, stats, tags },
  };
}

export function removeAction(
  file: DataFile,
  deletionTimestamp: number,
  dataChange: boolean,
): Action {
  const facts = { extendedFileMetadata: true, partitionValues: file.partition, size: file.size };
  return { remove: { path: uriOf(file), deletionTimestamp, dataChange, ...facts } };
}
