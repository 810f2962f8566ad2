/** Looks for what is left of a value in a warehouse. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DiskStorage } from '@mw/partitioned-store';
import { literal, withEngine } from '@mw/partitioned-store/duckdb';

/** The files that hold a text in their path, in their bytes or in their decoded Parquet. */
export async function filesHolding(warehouse: string, text: string): Promise<string[]> {
  const files = await new DiskStorage(warehouse).listFiles('');
  return withEngine({}, (engine) =>
    engine.session(async (session) => {
      const found = [];
      for (const { path } of files) {
        const file = join(warehouse, path);
        const rows = path.endsWith('.parquet')
          ? await session.rows(`select t::text from read_parquet(${literal(file)}) t`)
          : [];
        if ([path, readFileSync(file), JSON.stringify(rows)].some((each) => each.includes(text)))
          found.push(path);
      }
      return found;
    }),
  );
}
