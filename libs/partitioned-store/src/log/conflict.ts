/** What a writer does when another has committed first. */
import type { Change } from './commit.js';
import { MwError } from '../errors.js';
import { evolutionProblem } from './evolution.js';
import { fileOf, findEntry, pathOf, type Action } from './log.js';
import type { Storage } from '../storage/storage.js';
import { sameShape } from '../types/schema.js';
import { advance, type Snapshot } from './snapshot.js';

/** Moves a change past the commits since `base`, or fails with `CONFLICT`. */
export async function rebase(
  storage: Storage,
  base: Snapshot,
  change: Change,
): Promise<{ table: Snapshot; change: Change }> {
  const conflict = (problem: string) =>
    new MwError('CONFLICT', problem, {
      file: storage.folder,
      hint: 'Nothing was changed. Try again, from the newest version.',
    });
  const entries: Action[][] = [];
  for (let entry; (entry = await findEntry(storage, base.version + entries.length + 1));)
    entries.push(entry);
  if (entries.length === 0) throw conflict(`version ${base.version} is no longer in the log`);
  const table = advance(storage, base, base.version + entries.length, entries.flat());
  if (change.isDone?.(table)) return { table, change };

  const clashOf = clashFinder(base, change);
  for (const [index, actions] of entries.entries()) {
    const clash = change.dependsOn ? actions.map(clashOf).find(Boolean) : '';
    if (clash === undefined) continue;
    const first = `another writer committed version ${base.version + index + 1} first`;
    throw conflict(clash ? `${first}, and ${clash}` : first);
  }
  if (sameShape(base, table) || sameShape(change.shape, table)) return { table, change };
  // Our files lack the columns that the other writer added, and read NULL there.
  if (sameShape(base, change.shape) && !change.restores && !evolutionProblem(base, table))
    return { table, change: { ...change, shape: table } };
  throw conflict(`another writer has changed the table's columns since version ${base.version}`);
}

function clashFinder(base: Snapshot, change: Change): (action: Action) => string | undefined {
  const { remove = [], dependsOn, transactions = [], isDone } = change;
  const relied = [...remove, ...base.files.filter((file) => dependsOn?.(file))];
  const needed = new Set(relied.map(({ path }) => path));
  return (action) => {
    if (action.metaData && action.metaData.id !== base.metadata.id) return 'replaced the table';
    if (action.txn && !isDone && transactions.some(({ appId }) => appId === action.txn?.appId))
      return `recorded a transaction of ${action.txn.appId} too`;
    if (action.remove && needed.has(pathOf(action.remove)))
      return `removed ${pathOf(action.remove)}`;
    if (action.add && dependsOn?.(fileOf(action.add))) return `added ${pathOf(action.add)}`;
    return undefined;
  };
}
