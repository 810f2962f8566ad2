/** What a load must do about each file, given what has happened to it. */
import type { DeclaredColumn } from '../declared.js';
import type { Address, Edit } from '../draft.js';
import { folderValues } from '../files/folder-columns.js';
import type { Fate } from '../files/matching.js';
import type { Entry } from '../ledger.js';
import type { Reconciled } from '../reconcile.js';
import type { Target } from '../target.js';

/** What to do about one file. */
export interface Step {
  readonly fate: Fate;
  /** The entry whose rows this file's rows replace, or that it carries on. */
  readonly prior?: Entry;
  /** Where its rows go. A copy has none. */
  readonly address?: Address;
  readonly read: boolean;
}

export interface Steps {
  readonly steps: readonly Step[];
  /** Entries whose rows stay, though no file has them now. */
  readonly retained: readonly Entry[];
}

/** @param reload Read every file again. */
export function planSteps(
  { fates, departed }: Reconciled,
  { source, given }: Target,
  columns: readonly DeclaredColumn[],
  reload: boolean,
): Steps {
  const keepsAll = source.on_change === 'keep' || given !== undefined;
  const keeps = ({ kind }: Fate) => kind === 'rewritten' && keepsAll;
  const occupied = new Set(fates.map(({ file }) => file.path));
  const retained = [...departed, ...fates.filter(keeps).flatMap(({ entry }) => entry ?? [])]
    .filter((entry) => entry.rows + entry.rejected > 0)
    .map((entry) => (occupied.has(entry.path) ? { ...entry, displaced: true } : entry));
  const nextGeneration = new Map<string, number>();
  for (const { path, generation } of retained) {
    nextGeneration.set(path, Math.max(nextGeneration.get(path) ?? 0, generation + 1));
  }

  const readsPath = columns.some(({ reads }) => reads.includes('_file'));
  const folders = (path = '') => JSON.stringify([...folderValues(path)]);
  const steps = fates.map((fate): Step => {
    const prior = keeps(fate) ? undefined : fate.entry;
    if (fate.of !== undefined) return { fate, prior, read: false };
    const { path } = fate.file;
    const generation = prior?.path === path ? prior.generation : (nextGeneration.get(path) ?? 0);
    const sameRows =
      fate.kind === 'same' ||
      (fate.kind === 'moved' && !readsPath && folders(path) === folders(prior?.path));
    const read = reload || !sameRows || prior?.unfinished === true;
    return { fate, prior, address: { path, generation }, read };
  });
  return { steps, retained };
}

/** What a step does to the rows that are stored. */
export function editOf({ prior, address, read }: Step): Edit[] {
  if (!prior || prior.rows === 0) return [];
  if (read || !address) return [{ from: prior }];
  return prior.path === address.path ? [] : [{ from: prior, to: address }];
}
