/** Joins whose plan depends on the size of each input, as models and in bare DuckDB. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openTable } from '@mw/partitioned-store';
import { benchmark, printRatio, race } from './harness.js';
import { duckdb, mw } from './processes.js';

const [rows = 10_000_000, rounds = 5] = process.argv.slice(2).map(Number);

const draw = (salt: number, count: number) => `(hash(range, ${salt}) % ${count})::bigint`;
const SECONDS = 30 * 86_400;
const time = (salt: number) =>
  `timestamptz '2026-03-01 00:00:00Z' + to_seconds(${draw(salt, SECONDS)})`;

const SOURCES = {
  sales: `select *, ts::date as dt from (
    select range as id, ${draw(1, 500_000)} as customer_id, ${draw(2, 20_000)} as product_id,
      ${draw(3, 300)} as store_id, ${draw(4, 40)} as channel_id, ${time(5)} as ts,
      (${draw(6, 20_000)} / 100)::decimal(9, 2) as amount
    from range(${rows}))`,
  customers: `select range as customer_id, 'segment ' || ${draw(7, 12)} as segment from range(500000)`,
  products: `select range as product_id, 'category ' || ${draw(8, 60)} as category from range(20000)`,
  stores: `select range as store_id, 'region ' || ${draw(9, 8)} as region from range(300)`,
  channels: `select range as channel_id, 'medium ' || range % 5 as medium from range(40)`,
  prices: `select distinct on (product_id, ts) ${draw(10, 20_000)} as product_id, ${time(11)} as ts,
    (${draw(12, 20_000)} / 100)::decimal(9, 2) as price from range(${Math.round(rows / 5)})`,
  bands: `select range as band, (range / 5)::decimal(9, 2) as low, ((range + 1) / 5)::decimal(9, 2) as high
    from range(1000)`,
};

const byCustomer = (from: string) =>
  `select customer_id, segment, count(*) as sales, sum(amount) as amount from ${from} group by all`;

const MODELS = {
  star: `select dt, segment, category, region, medium, sum(amount) as amount
    from raw.channels join raw.sales using (channel_id) join raw.stores using (store_id)
      join raw.products using (product_id) join raw.customers using (customer_id)
    group by all`,
  large_left: byCustomer('raw.sales join raw.customers using (customer_id)'),
  large_right: byCustomer('raw.customers join raw.sales using (customer_id)'),
  as_of: `select s.id, s.amount, p.price
    from raw.sales s asof join raw.prices p on s.product_id = p.product_id and s.ts >= p.ts`,
  ranged: `select dt, band, count(*) as sales
    from raw.sales join raw.bands on amount >= low and amount < high group by all`,
};

await benchmark(async (dir) => {
  mkdirSync(join(dir, 'models/joins'), { recursive: true });
  for (const [name, sql] of Object.entries(MODELS))
    writeFileSync(join(dir, `models/joins/${name}.sql`), sql);
  const declared = Object.entries(SOURCES).map(([name, sql]) => {
    duckdb(`set TimeZone = 'UTC'; copy (${sql}) to '${join(dir, name)}.parquet'`);
    return `  raw.${name}: { files: ${name}.parquet${name === 'sales' ? ', partition: dt' : ''} }`;
  });
  writeFileSync(join(dir, 'mw.yaml'), `sources:\n${declared.join('\n')}\n`);
  mw('build', '-p', dir);

  const views: string[] = [];
  for (const name of Object.keys(SOURCES)) {
    const source = await openTable(join(dir, 'warehouse/raw', name));
    const files = source.files.map(({ path }) => `'${join(source.dir, path)}'`).join(', ');
    views.push(`create view raw.${name} as from read_parquet([${files}]);`);
  }
  for (const [name, sql] of Object.entries(MODELS)) {
    const table = `joins.${name}`;
    const model = {
      name: 'mw build',
      prepare: () => mw('drop', table, '--force', '-p', dir),
      run: () => mw('build', '--select', table, '-p', dir),
    };
    const copy = `copy (${sql}) to '${join(dir, 'bare.parquet')}'`;
    const bare = {
      name: 'bare DuckDB',
      run: () => duckdb(`create schema raw; ${views.join('\n')} ${copy}`),
    };
    printRatio(...(await race(`${table}, ${rows} rows`, [model, bare], { rounds })), 1.5);
  }
});
