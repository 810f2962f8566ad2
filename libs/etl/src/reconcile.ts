/** Decides what has happened to each file since the last load. A pure function. */
import type { Entry } from './ledger.js';
import type { Surveyed } from './survey.js';

/** What became of a file that is there now. */
export type Fate =
  | { readonly kind: 'new'; readonly file: Surveyed }
  | { readonly kind: 'copy'; readonly file: Surveyed; readonly of: string }
  | { readonly kind: 'same' | 'moved' | 'grown'; readonly file: Surveyed; readonly entry: Entry }
  | {
      readonly kind: 'rewritten';
      readonly file: Surveyed;
      readonly entry: Entry;
      /** Set when its new content is another file's, so that it has no rows of its own. */
      readonly of?: string;
    };

export interface Reconciled {
  readonly fates: readonly Fate[];
  /** Entries whose content is in no file now. */
  readonly departed: readonly Entry[];
}

/**
 * Content comes first and paths second, in rounds, so that a chain of rotated logs resolves at
 * once: same content, then longer content, then whatever else stands at a known path.
 * @param pathIsContent Set when a column reads `_file`, so equal bytes give different rows.
 */
export function reconcile(
  entries: readonly Entry[],
  files: readonly Surveyed[],
  pathIsContent: boolean,
): Reconciled {
  const identity = (sha256: string, path: string) =>
    pathIsContent ? `${sha256}:${path.replace(/\.gz$/i, '')}` : sha256;
  const atPath = new Map(
    entries.filter((each) => !each.displaced).map((each) => [each.path, each]),
  );
  // A file with no rows is only a header, which says nothing of where another file came from.
  const withRows = entries.filter((entry) => entry.rows + entry.rejected > 0);
  const byContent = new Map(withRows.map((entry) => [identity(entry.sha256, entry.path), entry]));

  const unclaimed = new Set(entries);
  const fates = new Map<Surveyed, Fate>();
  /** The path that holds each content now. */
  const holders = new Map<string, string>();
  const round = (decide: (file: Surveyed, content: string) => Fate | undefined) => {
    for (const file of files) {
      const content = identity(file.sha256, file.path);
      const fate = fates.has(file) ? undefined : decide(file, content);
      if (!fate) continue;
      fates.set(file, fate);
      if ('entry' in fate) unclaimed.delete(fate.entry);
      if (!holders.has(content)) holders.set(content, file.path);
    }
  };
  const free = (entry: Entry | undefined) => (entry && unclaimed.has(entry) ? entry : undefined);

  round((file) => {
    const entry = atPath.get(file.path);
    return entry?.sha256 === file.sha256 ? { kind: 'same', file, entry } : undefined;
  });
  const grown = (file: Surveyed, content: string, accept: (entry: Entry) => boolean) => {
    if (holders.has(content) || byContent.has(content)) return undefined;
    const shorter = file.prefixes.map((prefix) => free(byContent.get(identity(prefix, file.path))));
    const entry = shorter.findLast((each) => each && accept(each));
    return entry && ({ kind: 'grown', file, entry } as const);
  };
  // A log that grew in place keeps its entry, though a backup of its old content has appeared.
  round((file, content) => grown(file, content, (entry) => entry === atPath.get(file.path)));
  round((file, content) => {
    const entry = free(byContent.get(content));
    return entry && { kind: 'moved', file, entry };
  });
  round((file, content) => grown(file, content, () => true));
  // A copy of what a file held before it grew has no rows of its own either.
  const hold = ({ path, sha256, earlier = [] }: Entry, holder: string) => {
    for (const each of [sha256, ...earlier]) holders.set(identity(each, path), holder);
  };
  for (const fate of fates.values()) if ('entry' in fate) hold(fate.entry, fate.file.path);
  const undecided = new Set(files.filter((file) => !fates.has(file)).map(({ path }) => path));
  for (const entry of withRows)
    if (free(entry) && !undecided.has(entry.path)) hold(entry, entry.path);
  round((file, content) => {
    const [entry, of] = [free(atPath.get(file.path)), holders.get(content)];
    if (entry) return { kind: 'rewritten', file, entry, of };
    return of === undefined ? { kind: 'new', file } : { kind: 'copy', file, of };
  });
  return { fates: files.flatMap((file) => fates.get(file) ?? []), departed: [...unclaimed] };
}
