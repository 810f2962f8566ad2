/** Lists a Delta log's folder, to find which versions and checkpoints it has. */
import { basename } from 'node:path';
import { MwError } from '../errors.js';
import { numberedName } from '../storage/durable.js';
import type { Storage } from '../storage/storage.js';
import { CLEANUP_FOLDER, logStart } from './cleanup.js';
import { LOG_FOLDER } from './entries.js';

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

/**
 * Undefined if there is no table. `_last_checkpoint` would spare the listing, but only a listing
 * shows the entries beyond one that is missing.
 */
export async function listLog(storage: Storage): Promise<Listing | undefined> {
  const names = await namesInLog(storage);
  let first = '~';
  let last = '';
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

export * from './entries.js';
export * from './file-actions.js';
export type * from './actions.js';
