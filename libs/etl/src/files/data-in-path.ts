/** What a source's own columns take from a file's path. */
import { literals } from '@mw/partitioned-store/duckdb/internal';
import { declareColumns } from '../source/columns.js';
import type { Target } from '../table/target.js';
import type { Identity } from './content-index.js';

const wholePath = (path: string) => path;

/**
 * If a column takes a city from `_file`, `berlin.csv` and `paris.csv` are two files whatever they
 * hold. If it takes a date, a file that moves from `incoming/` to `done/` is still one.
 */
export async function dataInPaths(
  { source, open }: Target,
  paths: readonly string[],
): Promise<Identity['dataIn']> {
  if (source.on_duplicate === 'load') return wholePath;
  if (!source.columns.some(({ sql = '' }) => /\b_file\b/i.test(sql))) return undefined;

  const { session } = await open();
  const columns = (await declareColumns(session, source)).filter(({ reads }) =>
    reads.includes('_file'),
  );
  // What a column takes from the path can't be told without the other columns that it reads.
  if (columns.some(({ reads }) => reads.length > 1)) return wholePath;
  const values = columns.map(({ sql = '' }) => `try((${sql}\n))::varchar`);
  const rows = await session.rows<{ _file: string; data: string }>(
    `select _file, to_json([${values.join(', ')}])::varchar as data
     from (select unnest(${literals(paths)}) as _file)`,
  );
  const data = new Map(rows.map((row) => [row._file, row.data]));
  return (path) => data.get(path) ?? path;
}
