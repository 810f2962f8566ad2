/** Digests of a table's rows, which don't depend on how the rows are spread over files. */
import type { FileSet } from '../log/file-set.js';
import { partitionKey, sortKeys, type PartitionKey } from './partitions.js';

/** The digest of each data file, by path. A digest is `rows:sum`, where `sum` adds row hashes. */
export type FileDigests = Readonly<Record<string, string>>;

/** The digest of each partition that has rows. */
export type Content = ReadonlyMap<PartitionKey, string>;

/**
 * Ends each file digest of a table with decimals of over 19 digits. Format 1 first hashed those in
 * a way that confused some large values, so there a digest with no mark is computed again.
 */
export const WIDE_MARK = ':wide';

export function formatDigest(rows: bigint, sum: bigint): string {
  return `${rows}:${BigInt.asUintN(64, sum).toString(16)}`;
}

/** Adds up file digests. Addition ignores both the order of rows and which file holds them. */
export function contentOf(table: FileSet, digests: FileDigests): Content {
  const content = new Map<PartitionKey, string>();
  for (const file of table.files) {
    const digest = digests[file.path];
    if (digest === undefined) throw new TypeError(`${file.path} has no digest`);
    if (digest.startsWith('0:')) continue;
    const key = partitionKey(table, file);
    const soFar = content.get(key);
    const plain = digest.replace(WIDE_MARK, '');
    content.set(key, soFar === undefined ? plain : addDigests([soFar, plain]));
  }
  return content;
}

/** The partitions that appeared, vanished or changed. */
export function changedPartitions(before: Content, after: Content): PartitionKey[] {
  const keys = [...before.keys(), ...after.keys()];
  return sortKeys(keys.filter((key) => before.get(key) !== after.get(key)));
}

/** The number of rows that some content stands for. */
export function rowsIn(content: Content): number {
  return [...content.values()].reduce((rows, digest) => rows + parseInt(digest, 10), 0);
}

/** The digest of the rows of several files together. */
export function addDigests(digests: readonly string[]): string {
  let rows = 0n;
  let sum = 0n;
  for (const digest of digests) {
    const [count = '', hashes = ''] = digest.split(':');
    rows += BigInt(count);
    sum += BigInt(`0x${hashes}`);
  }
  const marked = digests.every((digest) => digest.endsWith(WIDE_MARK));
  return formatDigest(rows, sum) + (marked ? WIDE_MARK : '');
}
