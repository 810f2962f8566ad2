import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { contents } from '#testing/files';
import { field, foreignTable, metaData, protocol } from '#testing/foreign-delta';
import { FILE_NUMBER } from '../src/duckdb/internal.js';
import { scanSql } from '../src/duckdb/index.js';
import * as store from '../src/index.js';
import { countRows } from '../src/internal.js';
import { connect, numbers, read, rowsOf, sameRows } from './support.js';

const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);

/** A table of the numbers below `count`, each at the position that it names. */
async function counted(count: number) {
  const table = foreignTable();
  const add = await table.file(`select range::integer as n from range(${count})`, {
    options: 'row_group_size 2048',
  });
  table.commit(protocol('deletionVectors'), metaData([field('n', 'integer')]), { add });
  return { ...table, add };
}

async function withDeleted(count: number, deleted: number[], storage = 'u', changes = {}) {
  const table = await counted(count);
  const deletionVector = { ...table.vector(deleted, storage), ...changes };
  table.commit({ remove: table.add }, { add: { ...table.add, deletionVector } });
  return store.openTable(table.dir);
}

test.each(['i', 'u', 'p'])('a vector of the storage type %s hides its rows', async (storage) => {
  const table = await withDeleted(20, [0, 7, 8, 15], storage);
  const left = upTo(20).filter((n) => ![0, 7, 8, 15].includes(n));
  expect((await sameRows(await connect(), table)).map(({ n }) => n)).toEqual(left);
  expect(countRows(table.files)).toBe(16);
});

test('runs, dense and sparse parts are found across row groups, also past skipped ones', async () => {
  const isDeleted = (n: number) =>
    n < 65_536 ? n % 3 === 0 : n < 131_072 ? n < 72_000 : n % 999 === 0;
  const table = await withDeleted(140_000, upTo(140_000).filter(isDeleted));
  const session = await connect();
  for (const from of [0, 66_000, 139_000]) {
    const left = upTo(140_000).filter((n) => n >= from && !isDeleted(n));
    const scanned = await rowsOf(table, { where: { n: { gte: from } } });
    expect(scanned.map(({ n }) => n).join()).toBe(left.join());
    const sql = `select string_agg(n, ',' order by n) as list from t where n >= ${from}`;
    expect(await read(session, table, sql)).toEqual([{ list: left.join() }]);
  }
});

test('a file keeps its newest vector, in whichever order a commit lists it', async () => {
  const { dir, add, commit, vector } = await counted(3);
  const first = { ...add, deletionVector: vector([0]) };
  const second = { ...add, deletionVector: vector([0, 1, 2], 'i') };
  commit({ add: first }, { remove: add });
  commit({ remove: first }, { add: second });
  commit({ add: first }, { remove: second });
  commit({ add }, { remove: first });
  commit({ remove: add });
  const session = await connect();
  const seen = [];
  for (const version of upTo(6)) {
    const rows = await sameRows(session, await store.openTable(dir, { version }));
    seen.push(rows.map(({ n }) => n));
  }
  expect(seen).toEqual([[0, 1, 2], [1, 2], [], [1, 2], [0, 1, 2], []]);
});

test('SQL numbers the files, skips partitions, and is not misled by the names of columns', async () => {
  const { dir, file, commit, vector } = foreignTable();
  const adds = [];
  for (const [day, deleted] of [[0], undefined, [1, 2], [2]].entries()) {
    const sql = 'select 9 - range as file_row_number, 5::bigint as file_index from range(3)';
    const add = await file(sql, { partitionValues: { day: String(day) } });
    adds.push({ add: { ...add, deletionVector: deleted && vector(deleted) } });
  }
  const columns = ['day', 'file_row_number', 'file_index'].map((name) => field(name, 'long'));
  commit(protocol('deletionVectors'), metaData(columns, ['day']), ...adds);
  const table = await store.openTable(dir);
  const session = await connect();
  expect(await sameRows(session, table)).toHaveLength(8);

  const sql = `select "${FILE_NUMBER}" as file, file_row_number as n
    from (${scanSql(table, { withFileNumber: true })}) where day < 3 order by all`;
  writeFileSync(join(dir, adds[3].add.path), 'no longer Parquet');
  expect(await session.rows(sql)).toEqual([
    { file: 0, n: 7n },
    { file: 0, n: 8n },
    ...[7n, 8n, 9n].map((n) => ({ file: 1, n })),
    { file: 2, n: 9n },
  ]);
});

test('DuckDB knows how many rows a file with a vector has', async () => {
  const table = await withDeleted(5000, [1]);
  const [{ explain_value: plan }] = await read(
    await connect(),
    table,
    'explain (format json) from t',
  );
  expect(JSON.parse(plan)[0].extra_info['Estimated Cardinality']).toBe('5000');
});

test('every write is refused by the name of the feature, and changes nothing', async () => {
  const table = await withDeleted(3, [1]);
  const before = contents(table.dir);
  for (const write of [
    () => store.append(table, [{ n: 4 }]),
    () => store.overwrite(table, []),
    () => store.addColumns(table, [{ name: 'more', type: 'long' }]),
    () => store.compact(table),
    () => store.restore(table, { version: 0 }),
    () => store.checkpoint(table),
    () => store.vacuum(table.dir, { apply: true, keepMs: 0 }),
  ])
    await expect(write()).rejects.toThrow('cannot write a Delta table that uses deletionVectors');
  expect(contents(table.dir)).toEqual(before);
  expect(await numbers(table)).toEqual([0, 2]);
});

describe('a vector that cannot be trusted fails the read', () => {
  async function expectFailure(table, fault: string) {
    const message = `cannot read the deletion vector of ${table.files[0].path}: ${fault}`;
    await expect(rowsOf(table)).rejects.toThrow(message);
    expect(() => scanSql(table)).toThrow(message);
  }

  test.each([
    ['it is missing', (path) => rmSync(path)],
    ['it is cut short', (path) => writeFileSync(path, readFileSync(path).subarray(0, -1))],
    ['it is damaged', (path) => writeFileSync(path, readFileSync(path).fill(2, 75, 76))],
  ])('%s', async (fault, harm) => {
    const table = await withDeleted(3, [1]);
    harm(join(table.dir, 'ab', readdirSync(join(table.dir, 'ab'))[0]));
    await expectFailure(table, fault);
  });

  test.each([
    ['it has 1 rows, and the log says 2', [1], { cardinality: 2 }],
    ["it deletes a row past the file's 3", [3], {}],
    ['its text is not Z85', [1], { pathOrInlineDv: '~~~~~' }],
    ['its storage type, x, is unknown', [1], { storageType: 'x' }],
  ])('%s', async (fault, deleted, changes) => {
    await expectFailure(await withDeleted(3, deleted, 'i', changes), fault);
  });
});
