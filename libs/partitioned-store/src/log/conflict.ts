/** What a writer does when another has committed first. */
import { MwError } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import { sameShape } from '../types/schema.js';
import type { Action } from './actions.js';
import type { Change } from './change.js';
import { logStart } from './cleanup.js';
import { findEntry } from './entries.js';
import { evolutionProblem } from './evolution.js';
import { addAction, fileOf, pathOf, removeAction } from './file-actions.js';
import type { Snapshot } from './file-set.js';
import { advance, findTable } from './snapshot.js';

/**
 * Adapts a change so that it can follow the commits made since `base`, or fails with `CONFLICT`.
 */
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
  const { table, entries } = await commitsSince(storage, base);
  if (table.version <= base.version)
    throw conflict(`version ${base.version} is no longer in the log`);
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

/** The newest version, and the entries that lead to it from `base`. */
async function commitsSince(storage: Storage, base: Snapshot) {
  const entries: Action[][] = [];
  for (let entry; (entry = await findEntry(storage, base.version + entries.length + 1));)
    entries.push(entry);
  // This is asked last, so that it also covers a vacuum that ran while the entries were read.
  if (entries.length > 0 && (await logStart(storage)) <= base.version)
    return {
      table: advance(storage, base, base.version + entries.length, entries.flat()),
      entries,
    };
  const table = (await findTable(storage)) ?? base;
  return { table, entries: [differences(base, table)] };
}

/** One entry that stands for all those between two versions, when the log no longer has them. */
function differences(before: Snapshot, after: Snapshot): Action[] {
  const onlyIn = (table: Snapshot, other: Snapshot) => {
    const paths = new Set(other.files.map(({ path }) => path));
    return table.files.filter(({ path }) => !paths.has(path));
  };
  return [
    { metaData: after.metadata },
    ...[...after.transactions]
      .filter(([appId, version]) => before.transactions.get(appId) !== version)
      .map(([appId, version]) => ({ txn: { appId, version } })),
    ...onlyIn(before, after).map((file) => removeAction(file, 0, true)),
    ...onlyIn(after, before).map((file) => addAction(file, true)),
  ];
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
