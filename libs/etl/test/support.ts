import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findTable, tableDir } from '@mw/partitioned-store';
import { Engine } from '@mw/partitioned-store/duckdb';
import { literal } from '@mw/partitioned-store/duckdb/internal';
import { folder, write } from '#testing/files';
import { loadSource } from '../src/index.js';

let engine: Promise<Engine> | undefined;

/**
 * Opening DuckDB costs more than most queries here, so the tests share one for their own SQL. It
 * lasts as long as the process. Its work folder goes with the first test, as these queries never spill.
 */
const inSession = async (work) =>
  (await (engine ??= Engine.open({ scratch: folder() }))).session(work);

/** A source `raw.t` over the folder `data`, which starts with these files. */
export function sourceWith(declaration, files = {}, root = folder(), table = 'raw.t') {
  const warehouse = join(root, 'warehouse');
  const options = (more = {}, keys = {}) => ({
    table,
    source: { files: 'data', ...declaration, ...keys },
    root,
    warehouse,
    ...more,
  });
  const put = (contents) => write(join(root, 'data'), contents);
  put(files);
  return {
    root,
    warehouse,
    options,
    put,
    path: (name: string) => join(root, 'data', name),
    load: (keys = {}, more = {}) => loadSource(options(more, keys)),
    /** Rows as lists of texts. */
    async query(sql = 'select * exclude (_file, _row) from t order by _file, _row') {
      return inSession(async (session) => {
        for (const [view, name] of Object.entries({
          t: table,
          rejects: `${table}_rejects`,
          history: `${table}_history`,
        })) {
          const stored = await findTable(tableDir(warehouse, name));
          if (stored) await session.expose(view, stored);
        }
        const rows = await session.rows(sql);
        return rows.map((row) =>
          Object.values(row).map((v) =>
            typeof v === 'bigint' || typeof v === 'number' ? String(v) : v,
          ),
        );
      });
    },
  };
}

/** The bytes of a Parquet file with the rows of a query. */
export async function parquetOf(sql: string): Promise<Buffer> {
  const file = join(folder(), 'rows.parquet');
  await inSession((session) => session.run(`copy (${sql}) to ${literal(file)}`));
  return readFileSync(file);
}

export async function loaded(declaration, content, more = {}) {
  const source = sourceWith(declaration, { 'a.csv': content });
  await source.load({}, more);
  return source;
}
