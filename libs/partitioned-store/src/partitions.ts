import { randomUUID } from 'node:crypto';
import { didYouMean, MwError } from './errors.js';
import type { PartitionValues } from './log.js';
import type { Shape } from './schema.js';
import type { DataFile, FileSet } from './snapshot.js';

/** A partition value as Delta logs it: `2026-03-01`, `42`, `true`, any text, or NULL. */
export type PartitionKey = string | null;

/** For each partition column named, the value, the values or a test of the values to keep. */
export type PartitionFilter = Readonly<
  Record<string, PartitionKey | readonly PartitionKey[] | ((value: PartitionKey) => boolean)>
>;

/** The same table with only the files of the partitions that pass `filter`. Reads no data. */
export function prune(table: FileSet, filter: PartitionFilter): FileSet {
  const tests = Object.entries(filter).map(([column, wanted]) => {
    if (!table.partitionBy.includes(column)) {
      throw new MwError('NOT_PARTITIONED', `${column} is not a partition column`, {
        file: table.dir,
        hint: didYouMean(column, table.partitionBy),
      });
    }
    const values = new Set(typeof wanted === 'function' ? [] : [wanted].flat());
    const test = typeof wanted === 'function' ? wanted : (key: PartitionKey) => values.has(key);
    return (file: DataFile) => test(file.partition[column] ?? null);
  });
  const { dir, columns, partitionBy } = table;
  const files = table.files.filter((file) => tests.every((test) => test(file)));
  return { dir, columns, partitionBy, files };
}

/** A file's value of the first partition column. All files of an unpartitioned table have NULL. */
export function partitionKey({ partitionBy: [column] }: Shape, file: DataFile): PartitionKey {
  return column === undefined ? null : (file.partition[column] ?? null);
}

/** Sorts keys as text, with NULL last. */
export function sortKeys(keys: Iterable<PartitionKey>): PartitionKey[] {
  const unique = new Set(keys);
  const hadNull = unique.delete(null);
  return [...[...unique].sort(), ...(hadNull ? [null] : [])];
}

/**
 * A fresh path for a data file, in Hive-style folders. The folders are for people: readers take
 * partition values from the log, so two values may share one and a long name may be cut.
 */
export function newDataPath(partition: PartitionValues): string {
  const folders = Object.entries(partition).map(([column, value]) => {
    const text = value === null ? '__HIVE_DEFAULT_PARTITION__' : escapeName(value);
    return `${escapeName(column)}=${text}`;
  });
  return [...folders, `part-${randomUUID()}.parquet`].join('/');
}

function escapeName(text: string): string {
  const hex = (char: string) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  const escaped = encodeURIComponent(text).replace(/[!'()*~]|\.$/g, hex);
  return escaped.length <= 120 ? escaped : escaped.slice(0, 120).replace(/%.?$/, '');
}
