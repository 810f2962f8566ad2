/**
 * Build state: an immutable JSON file under a table's `_mw/`, named by a `txn` action. It is
 * therefore part of a version, and changes in the same atomic step as the rows that it describes.
 */
import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commit, type Change } from './commit.js';
import type { FileDigests } from '../table/content.js';
import { createOnce } from '../storage/durable.js';
import { MwError } from '../errors.js';
import type { Snapshot } from './snapshot.js';

export const APP_ID = 'mw';

/** The version of what we store beside the Delta log: build state and releases. */
export const FORMAT = 1;

export const STATE_FOLDER = '_mw';

export const statePath = (dir: string, id: number): string => join(dir, STATE_FOLDER, `${id}.json`);

/** What every table's state holds. Whatever builds the table adds keys of its own. */
export interface BuildState {
  /** The data files that this state describes. Any other came from another writer. */
  readonly digests: FileDigests;
  readonly [key: string]: unknown;
}

/** The state that was committed with `table`, if any. */
export function readState(table: Snapshot | undefined): BuildState | undefined {
  const id = table?.transactions.get(APP_ID);
  if (!table || id === undefined) return undefined;
  return readStored(statePath(table.dir, id)) as BuildState;
}

/** Like {@link commit}, with `state` as part of the new version. */
export async function commitWithState(
  base: Snapshot | string,
  change: Omit<Change, 'transaction'>,
  state: BuildState,
): Promise<Snapshot> {
  const [dir, last] =
    typeof base === 'string' ? [base, 0] : [base.dir, base.transactions.get(APP_ID) ?? 0];
  const text = JSON.stringify({ ...state, format: FORMAT });
  // An id is never reused: a crashed or racing writer may have left a file under the next one.
  let id = last + 1;
  while (!(await createOnce(statePath(dir, id), text))) id += randomInt(1, 10);
  return commit(base, { ...change, transaction: { appId: APP_ID, version: id } });
}

/** Reads one of our own JSON files, refusing one from a newer release. */
export function readStored(file: string): unknown {
  let stored: { format?: unknown };
  try {
    stored = JSON.parse(readFileSync(file, 'utf8')) as typeof stored;
  } catch (cause) {
    const hint = 'Restore it from a backup.';
    throw new MwError('BAD_STATE', 'this file is missing or damaged', { file, hint, cause });
  }
  if (stored.format !== FORMAT) {
    const problem = `it has format ${String(stored.format)}, and this version of mw reads ${FORMAT}`;
    throw new MwError('NEWER_FORMAT', problem, { file, hint: 'Upgrade mw.' });
  }
  return stored;
}
