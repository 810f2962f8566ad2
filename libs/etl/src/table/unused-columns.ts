/** An undeclared column lasts only as long as some file has it. */
import { resolve } from 'node:path';
import type { FileSet } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { fileList, identifier } from '@mw/partitioned-store/duckdb/internal';

/**
 * Whether one of some columns may be in no file now. Only reading every file can tell, since a
 * file may have a column and no value in it.
 * @param rows A query of the rows that stay in the table.
 * @param fresh The data files of what has just been read. They hold just those files' columns.
 */
export async function mayBeUnused(
  session: Session,
  columns: readonly string[],
  rows: string,
  fresh?: FileSet,
): Promise<boolean> {
  if (columns.length === 0) return false;
  const brought = new Set(fresh && (await columnsIn(session, fresh)));
  const tests = columns
    .filter((name) => !brought.has(name))
    .map((name) => `count(${identifier(name)}) = 0`);
  if (tests.length === 0) return false;
  const sql = `select ${tests.join(' or ')} as unused from (${rows})`;
  return (await session.row<{ unused: boolean }>(sql)).unused;
}

async function columnsIn(session: Session, { dir, files, partitionBy }: FileSet) {
  if (files.length === 0) return [];
  const list = fileList(files.map(({ path }) => resolve(dir, path)));
  const columns = await session.describe(
    `from read_parquet(${list}, union_by_name = true, hive_partitioning = false)`,
  );
  return [...partitionBy, ...columns.map(({ name }) => name)];
}
