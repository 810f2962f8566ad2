import { join } from 'node:path';
import { commit, findTable, prune, tableDir } from '@mw/partitioned-store';
import { stage, withEngine } from '@mw/partitioned-store/duckdb';
import { expect } from 'vitest';
import { folder } from '#testing/files';
import { atTime } from '#testing/random-shapes';
import * as sql from '../src/index.js';

export const march = (day: number) => `2026-03-${String(day).padStart(2, '0')}`;
export const days = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, n) => march(from + n));

/** One row `(dt, id, x)` for each of these days of March. */
export const events = (numbers: number[], x = 1) =>
  `select date '2026-02-28' + n::int as dt, 'e' || n as id, ${x} as x from unnest([${numbers}]::int[]) as t(n)`;
export const upTo = (last: number) => Array.from({ length: last }, (_, n) => n + 1);

export const model = (header: string, select: string) => `/*---\n${header}\n---*/\n${select}`;
export const daily = (select: string, more = '') => model(`partition: dt\n${more}`, select);

/** A warehouse whose source tables the test writes itself. */
export function warehouseWith(models: Record<string, string>, settings = {}) {
  const dir = join(folder(), 'warehouse');
  const sources = new Set<string>();
  const options = (more = {}) => ({
    warehouse: dir,
    models: Object.entries(models).map(([name, text]) => ({ name, text, file: `${name}.sql` })),
    sources: [...sources].map((name) => ({ tables: [name] })),
    ...settings,
    ...more,
  });
  const byName = (result) => ({
    ...result,
    ...Object.fromEntries(result.tables.map((table) => [table.name, table])),
  });

  /** Adds rows to a table, in place of those in `replacing`: some partitions, or `all`. */
  async function write(name: string, select: string, replacing: string[] | 'all' = []) {
    if (!(name in models)) sources.add(name);
    await withEngine({ timezone: settings.timezone }, (engine) =>
      engine.session(async (session) => {
        const at = tableDir(dir, name);
        const table = await findTable(tableDir(dir, name));
        if (table) await session.expose('old', table);
        const hasDt = (await session.describe(select)).some((column) => column.name === 'dt');
        const staged = await stage(session, select, { dir: at, partitionBy: hasDt ? ['dt'] : [] });
        const remove =
          replacing === 'all'
            ? table?.files
            : hasDt && table
              ? prune(table, { dt: replacing }).files
              : [];
        await commit(table ?? at, { shape: staged, add: staged.files, remove });
      }),
    );
  }

  /** Compares each published model with its SQL over whole inputs, which DuckDB alone runs. */
  const expectRight = (now = new Date()) =>
    withEngine({ timezone: settings.timezone }, (engine) =>
      engine.session(async (session) => {
        for (const name of [...sources, ...Object.keys(models)])
          await session.expose(name, await findTable(tableDir(dir, name)));
        for (const [name, text] of Object.entries(models)) {
          const own = `(${atTime(text, now)})`;
          const differing = `(from ${name} except all ${own}) union all (${own} except all from ${name})`;
          expect(await session.rows(differing), `wrong rows in ${name}`).toEqual([]);
        }
      }),
    );
  return {
    expectRight,
    dir,
    models,
    options,
    write,
    build: async (more = {}) => byName(await sql.build(options(more))),
    plan: async (more = {}) => byName(await sql.plan(options(more))),
    verify: async (more = {}) => byName(await sql.verify(options(more))),
    rows: async (text: string, more = {}) =>
      (await sql.query(text, options(more))).rows.map((row) => Object.values(row)),
  };
}
