/** Matches files with the entries of a ledger, one decision at a time. */
import type { Source } from '../source/declaration.js';
import type { Entry } from '../table/ledger.js';
import { ContentIndex, type Identity, type Match } from './content-index.js';
import type { InspectedFile } from './inspect.js';

/** What became of a file that is there now. */
export interface FileChange {
  readonly kind: 'new' | 'copy' | 'same' | 'moved' | 'grown' | 'rewritten';
  readonly file: InspectedFile;
  /** What it was at the last load. A new file and a copy have none. */
  readonly entry?: Entry;
  /** Set when its content is this other file's, so that it has no rows of its own. */
  readonly of?: string;
  /** A file with the same content and an unrelated name. Only the user can say if they are one. */
  readonly duplicateOf?: string;
}

/** What a source says of which file is which. */
export type Rule = Identity & Pick<Source, 'on_change' | 'on_duplicate'>;

/** A path that stands for some content, and the file that has that content's rows. */
interface Holder extends Pick<InspectedFile, 'path'> {
  readonly delta?: unknown;
  readonly rowsIn: string;
  /** That file has grown since it had this content. */
  readonly outgrown?: boolean;
}

/** A file with no rows is only a header, which says nothing of where another file came from. */
const hasRows = ({ rows, rejected }: Entry) => rows + rejected > 0;

/** The files that have been matched with entries so far. */
export class Matching {
  readonly fileChanges = new Map<InspectedFile, FileChange>();
  readonly unclaimed: Set<Entry>;
  readonly #loaded: ContentIndex<Entry>;
  readonly #holders: ContentIndex<Holder>;
  /** For content that several files have, the most dates and `key=value`s in one of their paths. */
  readonly #mostLabels = new Map<string, number>();

  constructor(
    entries: readonly Entry[],
    private readonly older: ReadonlySet<Entry>,
    private readonly rule: Rule,
  ) {
    this.unclaimed = new Set(entries);
    this.#loaded = new ContentIndex(rule);
    this.#holders = new ContentIndex(rule);
    for (const entry of entries.filter(hasRows)) this.#loaded.add(entry.sha256, entry);
  }

  /** Records a change, and returns whether there was one. */
  record(change: FileChange | undefined): boolean {
    if (!change) return false;
    const { kind, file, entry, of } = change;
    this.fileChanges.set(file, change);
    if (entry) this.unclaimed.delete(entry);
    const empty = file.size === 0 || (kind === 'same' && entry && !hasRows(entry));
    if (of === undefined && !empty) {
      this.#holders.add(file.sha256, { path: file.path, delta: file.delta, rowsIn: file.path });
    }
    return true;
  }

  /** Of files with equal content, the one with a date or the shortest path gets the rows. */
  originalsFirst(files: readonly InspectedFile[]): InspectedFile[] {
    const counts = new Map<string, number>();
    for (const { sha256 } of files) counts.set(sha256, (counts.get(sha256) ?? 0) + 1);
    const isAlone = (file: InspectedFile) => counts.get(file.sha256) === 1;
    const equal = files.filter((file) => !isAlone(file));
    equal.sort((a, b) => this.#labelsOf(b) - this.#labelsOf(a) || a.path.length - b.path.length);
    for (const file of equal.toReversed()) this.#mostLabels.set(file.sha256, this.#labelsOf(file));
    return [...files.filter(isAlone), ...equal];
  }

  moved(file: InspectedFile, accept: (match: Match<Entry>) => boolean): FileChange | undefined {
    const free = this.#entriesWith(file.sha256, file).filter(
      (match) => this.unclaimed.has(match.item) && accept(match),
    );
    if (free.length === 0) return undefined;
    // A copy of a file that is there is not some other file of that content come back.
    const isCopy =
      this.#holders.find(file.sha256, file).length > 0 ||
      this.#labelsOf(file) < (this.#mostLabels.get(file.sha256) ?? 0);
    const match = isCopy
      ? free.find(({ item, alike, gained }) => !item.displaced && alike && gained === 0)
      : (free.find(({ item }) => !item.displaced) ?? free[0]);
    return match && { kind: 'moved', file, entry: match.item };
  }

  grown(file: InspectedFile, accept: (entry: Entry) => boolean): FileChange | undefined {
    const entry = file.prefixes
      .flatMap((prefix) => this.#entriesWith(prefix, file).reverse())
      .map(({ item }) => item)
      .findLast((each) => this.unclaimed.has(each) && accept(each));
    if (!entry || this.#entriesWith(file.sha256, file).length > 0) return undefined;
    if (this.#holders.find(file.sha256, file).length > 0) return undefined;
    return { kind: 'grown', file, entry };
  }

  /** A copy of what a file held before it grew has no rows of its own either. */
  holdEarlierForms(undecided: ReadonlySet<string>): void {
    const hold = (forms: readonly string[] | undefined, path: string) => {
      for (const form of forms ?? [])
        this.#holders.add(form, { path, rowsIn: path, outgrown: true });
    };
    for (const { kind, file, entry } of this.fileChanges.values()) {
      hold(entry?.earlier, file.path);
      if (entry && kind === 'grown') hold([entry.sha256], file.path);
    }
    for (const { path, earlier } of this.unclaimed) if (!undecided.has(path)) hold(earlier, path);
  }

  /** A file whose content is no entry's that is still free. */
  other(file: InspectedFile, atPath: Entry | undefined): FileChange {
    const entry = atPath && this.unclaimed.has(atPath) ? atPath : undefined;
    const own: FileChange = { kind: entry ? 'rewritten' : 'new', file, entry };
    const matches = this.#holders.find(file.sha256, file);
    const skips = this.rule.on_duplicate === 'skip';
    const original = matches.find(({ alike, item }) => alike || skips || item.outgrown);
    if (!original) return { ...own, duplicateOf: matches[0]?.item.rowsIn };

    // The copy's date now stands for this content, so a file with another date is no copy of it.
    const { item, gained } = original;
    if (gained > 0) {
      this.#holders.remove(file.sha256, item);
      this.#holders.add(file.sha256, { ...item, path: file.path });
    }
    return { ...own, kind: entry ? 'rewritten' : 'copy', of: item.rowsIn };
  }

  #labelsOf({ path }: InspectedFile): number {
    return this.#holders.factsOf(path).labels.length;
  }

  #entriesWith(sha256: string, file: InspectedFile): Match<Entry>[] {
    const matches = this.#loaded.find(sha256, file);
    return matches.filter(({ item }) => item.path !== file.path || !this.older.has(item));
  }
}
