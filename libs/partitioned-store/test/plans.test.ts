/** DuckDB must know the size of what it scans, and still skip the files that a filter rules out. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folder } from '#testing/files';
import { groupFiles } from '../src/duckdb/file-groups.js';
import { scanSql, stage } from '../src/duckdb/index.js';
import { FILE_NUMBER } from '../src/duckdb/internal.js';
import { columnsOf, connect, read } from './support.js';

/** A table with one file for each day, given as its number of rows and its other columns. */
async function tableOf(session, days: [rows: number, columns?: string][]) {
  const dir = folder();
  const parts = [];
  for (const [day, [rows, columns = 'range as n']] of days.entries()) {
    const sql = `select ${day} as day, ${columns} from range(${rows})`;
    parts.push(await stage(session, sql, { dir, partitionBy: ['day'] }));
  }
  const columns = new Map(parts.flatMap((part) => part.columns.map((each) => [each.name, each])));
  return {
    ...parts[0],
    columns: [...columns.values()],
    files: parts.flatMap(({ files }) => files),
  };
}

const withoutTags = (table) => ({
  ...table,
  files: table.files.map((file) => ({ ...file, tags: undefined })),
});

async function estimateOf(session, table) {
  const plan = await session.row(`explain (format json) ${scanSql(table)}`);
  const sum = (node) =>
    node.name === 'READ_PARQUET'
      ? Number(node.extra_info['Estimated Cardinality'])
      : node.children.reduce((total, child) => total + sum(child), 0);
  return sum(JSON.parse(plan.explain_value)[0]);
}

const WIDER = `range as n, 'x' as s, [range] as list`;

test.each([
  ['equal files', [[3000], [3000], [3000]]],
  ['a small first file', [[1], [9000], [9000]]],
  ['one large file among small ones', [[1], [2], [20000], [1], [3], [1], [1]]],
  ['files with other columns', [[5000], [7000, WIDER], [4000], [10, `'y' as s`]]],
])('the estimate is near the rows of %s', async (_, days) => {
  const session = await connect();
  const table = await tableOf(session, days);
  const rows = days.reduce((total, [count]) => total + count, 0);
  for (const each of [table, withoutTags(table)]) {
    const estimate = await estimateOf(session, each);
    expect(estimate / rows).toBeGreaterThan(0.6);
    expect(estimate / rows).toBeLessThan(1.6);
  }
});

test('files with other columns read NULL, whether or not the log lists their columns', async () => {
  const session = await connect();
  const staged = await tableOf(session, [[1], [1, WIDER], [1, `'y' as s`]]);
  const table = { ...staged, columns: [...staged.columns, ...columnsOf({ later: 'date' })] };
  const bare = { ...table, files: table.files.map(({ path, partition }) => ({ path, partition })) };
  for (const each of [table, withoutTags(table), bare]) {
    expect(await session.rows(`${scanSql(each, { withFileNumber: true })} order by day`)).toEqual([
      { day: 0, n: 0n, s: null, list: null, later: null, [FILE_NUMBER]: 0 },
      { day: 1, n: 0n, s: 'x', list: [0n], later: null, [FILE_NUMBER]: 1 },
      { day: 2, n: null, s: 'y', list: null, later: null, [FILE_NUMBER]: 2 },
    ]);
  }
});

test("a column named file_index does not hide a file's partition", async () => {
  const session = await connect();
  const columns = '7 as file_index, [1] as list';
  const table = await tableOf(session, [
    [1, columns],
    [1, columns],
  ]);
  for (const each of [table, withoutTags(table)]) {
    expect(await read(session, each, 'select day, file_index from t order by day')).toEqual([
      { day: 0, file_index: 7 },
      { day: 1, file_index: 7 },
    ]);
  }
});

test('a filter on the partition opens no other file but the first of each group', async () => {
  const session = await connect();
  const table = await tableOf(session, [[9], [9], [9], [9, WIDER], [9, WIDER], [9, WIDER]]);
  for (const day of [1, 2, 5]) writeFileSync(join(table.dir, table.files[day].path), 'damaged');
  expect(await read(session, table, 'select sum(n) as n from t where day = 4')).toEqual([
    { n: 36n },
  ]);
  await expect(read(session, table, 'select sum(n) from t')).rejects.toThrow('Parquet');
});

test('the first rows of one partition can be asked for', async () => {
  const session = await connect();
  const table = await tableOf(session, [
    [9, WIDER],
    [9, WIDER],
  ]);
  expect(await read(session, table, 'from t where day = 1 order by n desc limit 1')).toEqual([
    { day: 1, n: 8n, s: 'x', list: [8n] },
  ]);
});

test('any sizes fall into groups that keep their order and add up to about their rows', () => {
  const size = fc.oneof(fc.nat(3), fc.nat(1000), fc.nat(10_000_000));
  fc.assert(
    fc.property(fc.array(size, { minLength: 1, maxLength: 300, size: 'max' }), (sizes) => {
      const groups = groupFiles(
        sizes.map((rows) => ({ stats: `{"numRecords":${rows}}` })),
        [],
      );
      expect(groups.flatMap(({ files }) => files)).toEqual([...sizes.keys()]);
      expect(groups.length).toBeLessThan(12);
      const estimate = groups.reduce((sum, { files }) => sum + sizes[files[0]] * files.length, 0);
      const rows = sizes.reduce((sum, each) => sum + each, 0);
      expect(estimate).toBeLessThanOrEqual(rows * 1.6);
      expect(estimate).toBeGreaterThanOrEqual(rows / 1.6);
    }),
    { seed: 1, numRuns: 300 },
  );
});
