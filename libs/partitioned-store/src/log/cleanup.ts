/**
 * Each vacuum that removes the start of a log leaves a record. It is needed because a removed
 * entry's name is free again, so a writer that was paused could put an entry there. With these
 * records, readers ignore such an entry, and its writer learns that the commit failed.
 */
import type { Storage } from '../storage/storage.js';

/** It is inside the log's folder, so that it is copied and deleted with the log. */
export const CLEANUP_FOLDER = '_delta_log/_mw_cleanups';

/** Other readers would take a name that starts with a number for an entry. */
const recordPath = (start: number) => `${CLEANUP_FOLDER}/before-${start}`;

/** The oldest version that a record's vacuum kept, if `path` is that of a record. */
export function recordedStart(path: string): number | undefined {
  const digits = /(?:^|\/)before-(\d+)$/.exec(path)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

async function recordedStarts(storage: Storage): Promise<number[]> {
  const names = await storage.list(CLEANUP_FOLDER);
  return names.flatMap((name) => recordedStart(name) ?? []).sort((a, b) => a - b);
}

/** The version before which no entry or checkpoint counts. It is 0 until a vacuum removes some. */
export async function logStart(storage: Storage): Promise<number> {
  return (await recordedStarts(storage)).at(-1) ?? 0;
}

/**
 * Records that the log now starts at `start`. Call it before any entry is removed.
 * @param commits The `txnId` of each entry that goes.
 */
export async function recordCleanup(
  storage: Storage,
  start: number,
  commits: readonly string[],
): Promise<void> {
  await storage.putIfAbsent(recordPath(start), commits.join('\n'));
}

/**
 * Whether an entry that was just put took the place of one that a vacuum had removed. If a vacuum
 * came after the entry, and so took it into its checkpoint, the record has its `txnId`.
 */
export async function cameAfterCleanup(
  storage: Storage,
  version: number,
  txnId: string,
): Promise<boolean> {
  const start = (await recordedStarts(storage)).find((each) => each > version);
  if (start === undefined) return false;
  return !(await storage.read(recordPath(start)))?.includes(txnId);
}
