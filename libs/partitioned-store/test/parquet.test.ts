import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, realData } from '#testing/files';
import { literal } from '../src/duckdb/internal.js';
import { readParquet } from '../src/parquet/index.js';
import { connect } from './support.js';

async function rowsOf(path: string, options = {}) {
  const rows = [];
  for await (const batch of readParquet(path, options)) {
    const columns = [...batch.columns];
    for (let n = 0; n < batch.rows; n++)
      rows.push(
        Object.fromEntries(
          columns.map(([name, { values, indices }]) => [name, values[indices[n]]]),
        ),
      );
  }
  return rows;
}

test.each([
  'parquet_version v1',
  'parquet_version v2, compression zstd',
  'dictionary_size_limit 0, compression gzip',
])('reads what DuckDB does, with %s', async (options) => {
  const session = await connect();
  const path = join(folder(), 'a.parquet');
  await session.run(`copy (
      select range as n, if(range % 7 = 0, null, 'é' || range % 900) as s, 'id' || range as id, null::int as nothing,
        (range % 5 - 2) * 0.25 as small, range::decimal(38, 2) * -1234567890123456789 as wide, range % 3 = 0 as flag, range / 8 as x,
        date '1969-01-01' + (range % 999)::int as day, 4000000000::uinteger as u, if(range % 2 = 0, [range, null], null) as list
      from range(9000)) to ${literal(path)} (row_group_size 4096, ${options})`);
  const expected = await session.rows(`from ${literal(path)}`);
  expect(await rowsOf(path)).toEqual(expected);

  const halves = [
    await rowsOf(path, { columns: ['n'], range: [0, 5] }),
    await rowsOf(path, { columns: ['n'], range: [5, Infinity] }),
  ];
  expect(halves.map((rows) => rows.length)).toEqual([4096, 4904]);
  expect(halves.flat()).toEqual(expected.map(({ n }) => ({ n })));
});

test.skipIf(!realData)("other writers' files have pyarrow's rows and whole numbers", async () => {
  const dir = join(realData, 'parquet-testing');
  let compared = 0;
  for (const name of readdirSync(dir).filter((each) => each.endsWith('.pyarrow.json'))) {
    const expected = JSON.parse(readFileSync(join(dir, name), 'utf8'));
    const rows = await rowsOf(join(dir, name.replace(/(\.parquet)?\.pyarrow\.json$/, '.parquet')));
    expect(rows, name).toHaveLength(expected.length);
    for (const [n, row] of rows.entries()) {
      for (const [column, value] of Object.entries(row).filter(
        ([, each]) => typeof each === 'bigint' || Number.isInteger(each),
      )) {
        expect(Number(value), `${name} ${column}`).toBe(Number(expected[n][column]));
        compared++;
      }
    }
  }
  expect(compared).toBeGreaterThan(20);
});
