/** Leaves out of a `read_parquet` the rows that deletion vectors delete. */
import { deletedRows } from '../log/deletion-vector.js';
import type { DataFile } from '../log/file-set.js';

/** A block is 32 rows, and a file has at most 2^32 rows. */
const BLOCKS_PER_FILE = 2 ** 27;

/**
 * The SQL that follows the `FROM` of a `read_parquet` of these files. It joins each row to its
 * block, if that has deleted rows, and tests the row's bit. A plain filter on a string of bits
 * would not do: DuckDB copies a constant for each chunk of rows, and would then skip no files.
 */
export function withoutDeletedSql(dir: string, files: readonly DataFile[]): string {
  const blocks: number[] = [];
  const bits: number[] = [];
  for (const [index, file] of files.entries()) {
    for (const row of deletedRows(dir, file)) {
      const block = index * BLOCKS_PER_FILE + (row >>> 5);
      const soFar = blocks.at(-1) === block ? (bits.pop() ?? 0) : 0;
      if (soFar === 0) blocks.push(block);
      bits.push(soFar + 2 ** (row & 31));
    }
  }
  if (blocks.length === 0) return '';
  // One text is parsed far faster than a list of as many literals.
  const column = (numbers: number[]) => `unnest(string_split('${numbers.join()}', ','))::bigint`;
  // DuckDB expects `<>` to keep every row. It would expect `=` or an anti join to keep a fifth.
  return `left join (select ${column(blocks)} as block, ${column(bits)} as bits) as deleted
    on deleted.block = files.file_index::bigint * ${BLOCKS_PER_FILE} + (files.file_row_number >> 5)
    where coalesce((deleted.bits >> (files.file_row_number & 31)) & 1, 0) <> 1`;
}
