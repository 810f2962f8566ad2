import { resolve } from 'node:path';
import { didYouMean, MwError } from '../errors.js';
import type { DataFile, FileSet } from '../log/file-set.js';
import { parseLogged, parserOf, valueError, valueOf, type Scalar } from '../types/scalar.js';
import { columnNamed, type PrimitiveType, type Shape } from '../types/schema.js';

/** A value to compare with, in any form that the column takes when written. */
export type Operand = boolean | number | bigint | string | Uint8Array | Date;

/** A partition value as Delta logs it: `2026-03-01`, `42`, `true`, any text, or NULL. */
export type PartitionKey = string | null;

/**
 * For each partition column named, the value or values to keep, as they are written or logged, or
 * else a test of the logged ones.
 */
export type PartitionFilter = Readonly<
  Record<string, Operand | null | readonly (Operand | null)[] | ((value: PartitionKey) => boolean)>
>;

/** The same table with only the files of the partitions that pass `filter`. Reads no data. */
export function prune(table: FileSet, filter: PartitionFilter): FileSet {
  const { dir, columns, partitionBy } = table;
  return { dir, columns, partitionBy, files: table.files.filter(partitionTest(table, filter)) };
}

export function partitionTest(table: FileSet, filter: PartitionFilter) {
  const tests = Object.entries(filter).map(([column, wanted]) => {
    if (!table.partitionBy.includes(column)) {
      throw new MwError('NOT_PARTITIONED', `${column} is not a partition column`, {
        file: table.dir,
        hint: didYouMean(column, table.partitionBy),
      });
    }
    if (typeof wanted === 'function')
      return (file: DataFile) => wanted(file.partition[column] ?? null);
    // Writers spell one value in several ways, such as 1.0 and 1, so it is scalars that are compared.
    const type = columnNamed(table, column).type as PrimitiveType;
    const scalars = [wanted].flat().map((value) => {
      if (value === null) return null;
      const scalar = typeof value === 'string' ? parseLogged(type, value) : parserOf(type)(value);
      if (scalar === undefined)
        throw valueError('BAD_FILTER', `the filter on ${column}`, type, value);
      return scalar;
    });
    const values = new Set(scalars);
    return (file: DataFile) => values.has(partitionScalar(table, file, column, type));
  });
  return (file: DataFile): boolean => tests.every((test) => test(file));
}

/** A file's value of a partition column. */
export function partitionScalar(
  { dir }: FileSet,
  { path, partition }: DataFile,
  column: string,
  type: PrimitiveType,
): Scalar | null {
  const text = partition[column] ?? null;
  const scalar = text === null ? null : parseLogged(type, text);
  if (scalar !== undefined) return scalar;
  const problem = `the log gives it ${column} = ${JSON.stringify(text)}, which is not a valid ${type}`;
  throw new MwError('BAD_LOG', problem, { file: resolve(dir, path) });
}

/** How the log spells a partition value. */
export function loggedText(type: PrimitiveType, scalar: Scalar): string {
  const text =
    Object.is(scalar, -0) && /float|double/.test(type) ? '-0.0' : String(valueOf(type, scalar));
  return type === 'timestamp_ntz' ? text.replace('T', ' ') : text;
}

/** A file's value of the first partition column. All files of an unpartitioned table have NULL. */
export function partitionKey({ partitionBy: [column] }: Shape, file: DataFile): PartitionKey {
  return column === undefined ? null : (file.partition[column] ?? null);
}

/** A table's files, in a list for each partition. */
export function filesByPartition({ partitionBy, files }: FileSet): DataFile[][] {
  const groups = new Map<string, DataFile[]>();
  for (const file of files) {
    const key = JSON.stringify(partitionBy.map((column) => file.partition[column] ?? null));
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(file);
  }
  return [...groups.values()];
}

/** Sorts keys as text, with NULL last. */
export function sortKeys(keys: Iterable<PartitionKey>): PartitionKey[] {
  const unique = new Set(keys);
  const hadNull = unique.delete(null);
  return [...[...unique].sort(), ...(hadNull ? [null] : [])];
}
