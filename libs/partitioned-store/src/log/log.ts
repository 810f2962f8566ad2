/** The Delta transaction log: numbered files of actions, one JSON object a line. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createOnce, listFolder, numberedName } from '../storage/durable.js';
import { MwError, systemCode } from '../errors.js';
import type { DataFile } from './snapshot.js';
import { setField } from '../types/values.js';

/** A file's value for each partition column, as Delta logs it. */
export type PartitionValues = Readonly<Record<string, string | null>>;

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[] | null;
  readonly writerFeatures?: readonly string[] | null;
}

export interface Metadata {
  readonly id: string;
  readonly format: { readonly provider: string; readonly options: object };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration: Readonly<Record<string, string>>;
  readonly createdTime?: number;
}

/** Where the deleted rows of a data file are listed, and how many they are. */
export interface DeletionVector {
  /** `i` for inline, `u` for a file that is named by a UUID, `p` for a file with an absolute path. */
  readonly storageType: string;
  readonly pathOrInlineDv: string;
  readonly offset?: number | null;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

export interface Add {
  /** URL-encoded, on top of the escaping in the folder's name. */
  readonly path: string;
  readonly partitionValues: PartitionValues;
  readonly size: number;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  readonly stats?: string | null;
  readonly tags?: PartitionValues | null;
  readonly deletionVector?: DeletionVector | null;
}

export interface Remove {
  readonly path: string;
  readonly deletionTimestamp?: number | null;
  readonly dataChange: boolean;
  readonly extendedFileMetadata?: boolean;
  readonly partitionValues?: PartitionValues;
  readonly size?: number;
  readonly deletionVector?: DeletionVector | null;
}

/** The protocol lets this hold anything, so no key is sure to be there. */
interface CommitInfo {
  readonly timestamp?: number;
  readonly inCommitTimestamp?: number;
  readonly operation?: string;
  readonly operationParameters?: Readonly<Record<string, unknown>>;
  readonly engineInfo?: string;
  readonly clientVersion?: string;
  /** Ours: the lines of the entry, so that one cut at the end of a line is noticed. */
  readonly actionCount?: number;
}

/** One line of a log entry. It has exactly one of these keys. */
export interface Action {
  readonly commitInfo?: CommitInfo;
  readonly protocol?: Protocol;
  readonly metaData?: Metadata;
  readonly add?: Add;
  readonly remove?: Remove;
  readonly txn?: { readonly appId: string; readonly version: number };
  /** In a V2 checkpoint: a Parquet file that holds some of its `add` and `remove` actions. */
  readonly sidecar?: { readonly path: string };
}

/** What a log's folder holds. */
export interface Listing {
  /** The first version that has an entry, and the last that has an entry or a checkpoint. */
  readonly oldest: number;
  readonly newest: number;
  /** The complete ones, newest first. */
  readonly checkpoints: readonly { readonly version: number; readonly files: readonly string[] }[];
}

/** A checkpoint is one Parquet file, one of several parts, or (V2) a file that is named by a UUID. */
const CHECKPOINT_NAME =
  /^(?<version>\d{20})\.checkpoint\.(?:(?:\d{10}\.(?<of>\d{10})\.)?parquet|(?<uuid>[\da-fA-F-]{36}\.(?:json|parquet)))$/;

export const logFolder = (dir: string): string => join(dir, '_delta_log');
export const entryPath = (dir: string, version: number): string =>
  join(logFolder(dir), numberedName(version));
export const hasEntry = (dir: string, version: number): boolean =>
  existsSync(entryPath(dir, version));

/**
 * Undefined if there is no table. `_last_checkpoint` would spare the listing, but only a listing
 * shows the entries beyond one that is missing.
 */
export async function listLog(dir: string): Promise<Listing | undefined> {
  let [first, last] = ['~', ''];
  const parts = new Map<string, string[]>();
  for (const name of await listFolder(logFolder(dir))) {
    if (name.length === 25 && /^\d{20}\.json$/.test(name)) {
      if (name < first) first = name;
      if (name > last) last = name;
      continue;
    }
    const { version, of = 1, uuid = '' } = CHECKPOINT_NAME.exec(name)?.groups ?? {};
    const key = `${version ?? ''}/${uuid}/${Number(of)}`;
    if (version) parts.set(key, [...(parts.get(key) ?? []), join(logFolder(dir), name)]);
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

export async function needLog(dir: string): Promise<Listing> {
  const log = await listLog(dir);
  if (!log) throw new MwError('NO_TABLE', 'no Delta table here', { file: dir });
  return log;
}

/** The newest version of the table in `dir`, if there is a table. */
export async function newestVersion(dir: string): Promise<number | undefined> {
  return (await listLog(dir))?.newest;
}

export function badEntry(file: string, fault: string, cause?: unknown): MwError {
  const hint = 'Restore it from a backup.';
  return new MwError('BAD_LOG', `this entry of the table's log is ${fault}`, { file, hint, cause });
}

export const readEntry = (dir: string, version: number): Action[] =>
  readActions(entryPath(dir, version));

/** Reads synchronously: entries are many and tiny, and the thread pool would triple the time. */
export function readActions(file: string): Action[] {
  let actions;
  try {
    const lines = readFileSync(file, 'utf8')
      .split('\n')
      .filter((line) => line.trim() !== '');
    actions = lines.map((line) => JSON.parse(line) as unknown);
  } catch (cause) {
    if (systemCode(cause) !== 'ENOENT' && !(cause instanceof SyntaxError)) throw cause;
    throw badEntry(file, cause instanceof SyntaxError ? 'damaged' : 'missing', cause);
  }
  if (actions.length === 0 || !actions.every(isAction)) throw badEntry(file, 'damaged');
  if ((actions[0]?.commitInfo?.actionCount ?? actions.length) !== actions.length)
    throw badEntry(file, 'cut short');
  return actions;
}

function isAction(line: unknown): line is Action {
  if (typeof line !== 'object' || line === null) return false;
  const { add, remove } = line as { add?: Partial<Add>; remove?: Partial<Remove> };
  if (add) return typeof add.path === 'string' && typeof add.size === 'number';
  return !remove || typeof remove.path === 'string';
}

/** Writes one version, or returns false if another writer got there first. */
export function writeEntry(dir: string, version: number, actions: Action[]): Promise<boolean> {
  const lines = actions.map(({ commitInfo, ...action }) =>
    JSON.stringify(
      commitInfo ? { commitInfo: { ...commitInfo, actionCount: actions.length } } : action,
    ),
  );
  return createOnce(entryPath(dir, version), `${lines.join('\n')}\n`);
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
