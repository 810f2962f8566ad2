/** What a load must do about each file, given what has happened to it. */
import { folderValues } from '../files/folder-columns.js';
import type { FileChange } from '../files/matching.js';
import type { Reconciled } from '../files/reconcile.js';
import type { DeclaredColumn } from '../source/columns.js';
import type { Address, Edit } from './edits.js';
import type { Entry } from './ledger.js';
import type { Target } from './target.js';

/** What to do about one file. */
export interface Step {
  readonly change: FileChange;
  /** The entry whose rows this file's rows replace, or that it carries on. */
  readonly prior?: Entry;
  /** Where its rows go. A copy has none. */
  readonly address?: Address;
  readonly read: boolean;
}

/** What to do about all of a source's files. */
export interface Steps {
  readonly steps: readonly Step[];
  /** Entries whose rows stay, though no file has them now. */
  readonly retained: readonly Entry[];
}

/** @param reload Read every file again. */
export function planSteps(
  { fileChanges, missingFiles }: Reconciled,
  { source, given }: Target,
  columns: readonly DeclaredColumn[],
  reload: boolean,
): Steps {
  const keepsAll = source.on_change === 'keep' || given !== undefined;
  const keeps = ({ kind }: FileChange) => kind === 'rewritten' && keepsAll;
  const occupied = new Set(fileChanges.map(({ file }) => file.path));
  const retained = [
    ...missingFiles,
    ...fileChanges.filter(keeps).flatMap(({ entry }) => entry ?? []),
  ]
    .filter((entry) => entry.rows + entry.rejected > 0)
    .map((entry) => (occupied.has(entry.path) ? { ...entry, displaced: true } : entry));
  const nextGeneration = new Map<string, number>();
  for (const { path, generation } of retained) {
    nextGeneration.set(path, Math.max(nextGeneration.get(path) ?? 0, generation + 1));
  }

  const readsPath = columns.some(({ reads }) => reads.includes('_file'));
  const folders = (path = '') => JSON.stringify([...folderValues(path)]);
  const steps = fileChanges.map((change): Step => {
    const prior = keeps(change) ? undefined : change.entry;
    if (change.of !== undefined) return { change, prior, read: false };
    const { path } = change.file;
    const generation = prior?.path === path ? prior.generation : (nextGeneration.get(path) ?? 0);
    const sameRows =
      change.kind === 'same' ||
      (change.kind === 'moved' && !readsPath && folders(path) === folders(prior?.path));
    const read = reload || !sameRows || prior?.unfinished === true;
    return { change, prior, address: { path, generation }, read };
  });
  return { steps, retained };
}

/** What a step does to the rows that are stored. */
export function editOf({ prior, address, read }: Step): Edit[] {
  if (!prior || prior.rows === 0) return [];
  if (read || !address) return [{ from: prior }];
  return prior.path === address.path ? [] : [{ from: prior, to: address }];
}
