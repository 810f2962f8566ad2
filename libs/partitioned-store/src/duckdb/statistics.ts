/** Turns what DuckDB's `RETURN_STATS` says of a file into Delta's per-file statistics. */
import { encodeStatistics } from '../log/statistics.js';
import { parseLogged } from '../types/scalar.js';
import type { Shape } from '../types/schema.js';
import { identifier } from './quote.js';

type Entries<T> = readonly { readonly key: string; readonly value: T }[];

/** A row of `COPY ... (RETURN_STATS)`. */
export interface WrittenFile {
  readonly filename: string;
  readonly count: bigint;
  readonly file_size_bytes: bigint;
  readonly column_statistics: Entries<Entries<string>>;
  readonly partition_keys: Entries<string | null> | null;
}

export function entriesOf<T>(entries: Entries<T> | null | undefined): Map<string, T> {
  return new Map(entries?.map(({ key, value }) => [key, value]));
}

export function deltaStatistics({ columns, partitionBy }: Shape, file: WrittenFile): string {
  const byColumn = entriesOf(file.column_statistics);
  const stored = columns.filter(({ name }) => !partitionBy.includes(name));
  return encodeStatistics(file.count, stored, (name, type) => {
    const facts = entriesOf(byColumn.get(identifier(name)));
    const [min, max] = ['min', 'max'].map((side) => {
      const text = facts.get(side);
      const doubtful = facts.get(`${side}_is_exact`) === 'false' || facts.get('has_nan') === 'true';
      return text === undefined || doubtful ? undefined : parseLogged(type, text);
    });
    const nulls = facts.get('null_count');
    return { min, max, nulls: nulls === undefined ? undefined : Number(nulls) };
  });
}
