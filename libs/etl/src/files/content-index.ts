/** Finds the files that have some content and whose paths don't make them other files. */
import { describePath, labelsDiffer, namesAlike, type PathFacts } from './path-rule.js';

/** How a source tells its files apart, beyond their dates and `key=value`s. */
export interface Identity {
  /** Records that a program gave under a name. Like a Delta table's files, they go by path. */
  readonly byPath: boolean;
  /** What else of a path is data. Unless their names are alike, two paths must agree on it. */
  readonly dataIn?: (path: string) => string;
}

interface Named {
  readonly path: string;
  readonly delta?: unknown;
}

/** An item with the same content as a file. */
export interface Match<T> {
  readonly item: T;
  readonly alike: boolean;
  /** How many more dates and `key=value`s the file has than the item. */
  readonly gained: number;
}

/** The items of one content, by the number of their labels and then by the labels. */
type ByLabels<T> = Map<number, Map<string, Set<T>>>;

/**
 * Paths with equally many labels match only if those are equal. So a look-up stays quick where
 * thousands of days have the same content. A path is parsed only if its content is looked up.
 */
export class ContentIndex<T extends Named> {
  readonly #waiting = new Map<string, T[]>();
  readonly #sorted = new Map<string, ByLabels<T>>();
  readonly #facts = new Map<string, PathFacts>();

  constructor(private readonly identity: Identity) {}

  add(sha256: string, item: T): void {
    const key = this.#keyOf(sha256, item);
    const waiting = this.#waiting.get(key);
    if (waiting) waiting.push(item);
    else this.#waiting.set(key, [item]);
  }

  remove(sha256: string, item: T): void {
    const groups = this.#groups(this.#keyOf(sha256, item));
    if (groups) this.#groupOf(groups, item).delete(item);
  }

  /** The likeliest come first: those with the same labels, and then those with names alike. */
  find(sha256: string, file: Named): Match<T>[] {
    const groups = this.#groups(this.#keyOf(sha256, file));
    if (!groups) return [];
    const own = this.factsOf(file.path);
    const items = [...groups].flatMap(([count, byLabels]) =>
      count === own.labels.length
        ? [...(byLabels.get(own.labels.join('/')) ?? [])]
        : [...byLabels.values()].flatMap((group) => [...group]),
    );
    const { dataIn } = this.identity;
    const matches = items.flatMap((item) => {
      const other = this.factsOf(item.path);
      const alike = namesAlike(own, other);
      if (labelsDiffer(own, other)) return [];
      if (!alike && dataIn?.(file.path) !== dataIn?.(item.path)) return [];
      return { item, alike, gained: own.labels.length - other.labels.length };
    });
    return matches.sort(
      (a, b) => Math.abs(a.gained) - Math.abs(b.gained) || Number(b.alike) - Number(a.alike),
    );
  }

  factsOf(path: string): PathFacts {
    const facts = this.#facts.get(path) ?? describePath(path);
    this.#facts.set(path, facts);
    return facts;
  }

  #keyOf(sha256: string, { path, delta }: Named): string {
    return this.identity.byPath || delta ? `${sha256}:${path}` : sha256;
  }

  #groups(key: string): ByLabels<T> | undefined {
    const waiting = this.#waiting.get(key);
    if (!waiting) return this.#sorted.get(key);
    const groups = this.#sorted.get(key) ?? (new Map() as ByLabels<T>);
    for (const item of waiting) this.#groupOf(groups, item).add(item);
    this.#waiting.delete(key);
    this.#sorted.set(key, groups);
    return groups;
  }

  #groupOf(groups: ByLabels<T>, { path }: T): Set<T> {
    const { labels } = this.factsOf(path);
    const byLabels = groups.get(labels.length) ?? new Map<string, Set<T>>();
    const group = byLabels.get(labels.join('/')) ?? new Set<T>();
    groups.set(labels.length, byLabels.set(labels.join('/'), group));
    return group;
  }
}
