/** Looks for what is left of a value in a warehouse, with none of mw's own code. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

/** The files that hold a text in their path, in their bytes or in their decoded Parquet. */
export async function filesHolding(warehouse: string, text: string): Promise<string[]> {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const decode = async (file: string) =>
    (await connection.runAndReadAll('select t::text from read_parquet($1) t', [file])).getRows();
  try {
    const found = [];
    for (const path of readdirSync(warehouse, { recursive: true, encoding: 'utf8' }).sort()) {
      const file = join(warehouse, path);
      if (!statSync(file).isFile()) continue;
      const rows = path.endsWith('.parquet') ? await decode(file) : [];
      if ([path, readFileSync(file), JSON.stringify(rows)].some((each) => each.includes(text)))
        found.push(path);
    }
    return found;
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
