/** The entries of a Delta log: one numbered file for each version, with one JSON action a line. */
import { join } from 'node:path';
import { MwError } from '../errors.js';
import { numberedName } from '../storage/durable.js';
import type { Storage } from '../storage/storage.js';
import type { Action, Add, Remove } from './actions.js';

export const LOG_FOLDER = '_delta_log';

/** Where a version's entry is in the table's storage. */
export const entryPath = (version: number): string => `${LOG_FOLDER}/${numberedName(version)}`;

export async function hasEntry(storage: Storage, version: number): Promise<boolean> {
  return (await storage.read(entryPath(version), { start: 0, end: 1 })) !== undefined;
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
