/** What can be wrong with a source's `key`, `newest`, `deleted` and `history`. */
import { didYouMean } from '@mw/partitioned-store/internal';

interface KeyKeys {
  readonly key?: string | readonly string[];
  readonly newest?: string;
  readonly deleted?: string;
  readonly history?: boolean;
}

/** Each problem, with the path of the key at fault. */
export function* keyProblems(
  source: KeyKeys,
  columns: readonly string[],
): Generator<[string[], string]> {
  const key = [source.key ?? []].flat();
  for (const other of source.key === undefined ? (['newest', 'deleted', 'history'] as const) : [])
    if (source[other]) yield [[other], 'needs a key'];
  if (new Set(key).size < key.length) yield [['key'], 'names a column twice'];
  for (const [where, names] of Object.entries({ key, newest: [source.newest ?? []].flat() })) {
    for (const name of names.filter((each) => !columns.includes(each))) {
      const hint = didYouMean(name, columns) ?? 'Declare it under columns.';
      yield [[where], `"${name}" is not a declared column. ${hint}`];
    }
  }
}
