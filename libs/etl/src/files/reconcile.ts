/** Decides what has happened to each file since the last load. A pure function. */
import type { Entry } from '../table/ledger.js';
import type { InspectedFile } from './inspect.js';
import { Matching, type FileChange, type Rule } from './matching.js';

/** The files that are there now, matched with those that were loaded. */
export interface Reconciled {
  readonly fileChanges: readonly FileChange[];
  /** Entries whose content is in no file now. */
  readonly missingFiles: readonly Entry[];
}

/**
 * Works in rounds, so that a chain of rotated logs resolves at once: same content, then longer
 * content, then whatever else stands at a known path.
 */
export function reconcile(
  entries: readonly Entry[],
  files: readonly InspectedFile[],
  rule: Rule,
): Reconciled {
  const older = olderExports(entries, rule);
  const matching = new Matching(entries, older, rule);
  const current = entries.filter((entry) => !entry.displaced && !older.has(entry));
  const atPath = new Map(current.map((entry) => [entry.path, entry]));
  let left = files;
  const round = (decide: (file: InspectedFile) => FileChange | undefined) => {
    left = left.filter((file) => !matching.record(decide(file)));
  };

  round((file) => {
    const entry = atPath.get(file.path);
    return entry?.sha256 === file.sha256 ? { kind: 'same', file, entry } : undefined;
  });
  left = matching.originalsFirst(left);
  // A log that grew in place keeps its entry, though a backup of its old content has appeared.
  round((file) => matching.grown(file, (entry) => entry === atPath.get(file.path)));
  round((file) => matching.moved(file, ({ alike, gained }) => alike && gained === 0));
  round((file) => matching.moved(file, ({ gained }) => gained === 0));
  round((file) => matching.moved(file, () => true));
  round((file) => matching.grown(file, () => true));
  matching.holdEarlierForms(new Set(left.map(({ path }) => path)));
  round((file) => matching.other(file, atPath.get(file.path)));

  const fileChanges = files.flatMap((file) => matching.fileChanges.get(file) ?? []);
  return { fileChanges, missingFiles: [...matching.unclaimed] };
}

/**
 * Under `keep`, the contents that paths had before their latest. A file that says the same again is
 * a new export. Format 1 took it for the older one, which is then not marked as displaced.
 */
function olderExports(entries: readonly Entry[], { on_change, byPath }: Rule): Set<Entry> {
  if (on_change !== 'keep' || byPath) return new Set();
  const latest = new Map<string, number>();
  for (const { path, generation } of entries)
    latest.set(path, Math.max(latest.get(path) ?? 0, generation));
  return new Set(entries.filter((e) => e.displaced ?? e.generation !== latest.get(e.path)));
}
