import { commit } from '../log/commit.js';
import { checkFile } from '../table/data-file.js';
import { openTable, type At, type DataFile, type Snapshot } from '../log/snapshot.js';
import { APP_ID, commitWithState, readState } from '../log/state.js';

/**
 * Commits a new version with the rows, columns and build state of an earlier one. History is kept,
 * so a restore can be undone by another. Applications' transaction versions stay as they are.
 */
export async function restore(table: Snapshot, at: At): Promise<Snapshot> {
  const past = await openTable(table.dir, at);
  const checkFiles = () => past.files.forEach((file) => checkFile(table.dir, file));
  checkFiles();
  const restored = await returnTo(table, past);
  try {
    checkFiles();
  } catch (error) {
    // A vacuum took one between the look and the commit.
    await returnTo(restored, table);
    throw error;
  }
  return restored;
}

function returnTo(table: Snapshot, past: Snapshot): Promise<Snapshot> {
  const without = (files: readonly DataFile[], others: readonly DataFile[]) => {
    const paths = new Set(others.map(({ path }) => path));
    return files.filter(({ path }) => !paths.has(path));
  };
  const change = {
    shape: past,
    add: without(past.files, table.files),
    remove: without(table.files, past.files),
    operation: 'RESTORE',
    parameters: { version: String(past.version) },
    restores: past,
  };
  const state = readState(past) ?? (table.transactions.has(APP_ID) ? { digests: {} } : undefined);
  return state ? commitWithState(table, change, state) : commit(table, change);
}
