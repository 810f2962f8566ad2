import { formatDigest, type FileDigests } from '../content.js';
import type { Column } from '../schema.js';
import type { FileSet } from '../snapshot.js';
import { identifier } from './quote.js';
import { FILE_NUMBER, scanSql } from './scan.js';
import type { Session } from './session.js';

/** The digest of each of a table's files. Only files that `known` lacks are read. */
export async function digestFiles(
  session: Session,
  table: FileSet,
  known: FileDigests = {},
): Promise<FileDigests> {
  const digests = Object.fromEntries(
    table.files.map(({ path }) => [path, known[path] ?? formatDigest(0n, 0n)]),
  );
  const files = table.files.filter(({ path }) => known[path] === undefined);
  if (files.length === 0) return digests;

  const sums = await session.rows<{ file: number; rows: bigint; sum: bigint }>(
    `select ${identifier(FILE_NUMBER)} as file, count(*) as rows, sum(${rowHash(table.columns)}) as sum
     from (${scanSql({ ...table, files }, { withFileNumber: true })}) group by 1`,
  );
  for (const { file, rows, sum } of sums) {
    const path = files[file]?.path;
    if (path !== undefined) digests[path] = formatDigest(rows, sum);
  }
  return digests;
}

/** A 64-bit hash of a row. The outer `hash` mixes the last column in as well as the others. */
export function rowHash(columns: readonly Column[]): string {
  return `hash(hash(${columns.flatMap(hashedParts).join(', ')}))`;
}

/** Each case adds what DuckDB's `hash` of the value alone would miss. */
function hashedParts({ name, type }: Column): string[] {
  const value = identifier(name);
  // It reads text in 8-byte words, and changes in the last bytes of two words cancel 1 time in
  // 256. A second hash, half a word along, sees those bytes in the middle.
  const text = (sql: string) => [sql, `'....' || ${sql}`];
  // It gives NULL, [] and [NULL] one value, and ignores where inner lists end.
  if (typeof type !== 'string') return text(`to_json(${value})::varchar`);
  if (type === 'string') return text(value);
  if (type === 'binary') return text(`hex(${value})`);
  if (type === 'double' || type === 'float') return [value, `signbit(${value})`];
  // It joins the halves of a 128-bit decimal with XOR, so -1 is 0.
  if (parseInt(type.slice('decimal('.length), 10) > 18) return [value, `sign(${value})`];
  return [value];
}
