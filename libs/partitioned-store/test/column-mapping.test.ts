import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder } from '#testing/files';
import {
  field,
  foreignTable,
  int96Parquet,
  metaData,
  protocol,
  struct,
} from '#testing/foreign-delta';
import * as store from '../src/index.js';
import { connect, rowsOf, sameRows } from './support.js';

describe.each(['name', 'id'])('columns that are mapped by %s', (mode) => {
  /** By id, the names in the file are of no account. */
  const stored = (id: number) => (mode === 'name' ? `"col-${id}"` : `"col-${id + 1}"`);
  const [amount, buyer, city, items, sku, prices, net] = [2, 3, 4, 5, 6, 7, 8].map(stored);
  const FIELDS = [
    field('the day', 'date', 1),
    field('amount', 'integer', 2),
    field('buyer', struct(field('home city', 'string', 4), field('added', 'long', 9)), 3),
    field('items', { type: 'array', elementType: struct(field('sku', 'string', 6)) }, 5),
    field(
      'prices',
      { type: 'map', keyType: 'string', valueType: struct(field('net', 'integer', 8)) },
      7,
    ),
  ];

  async function mapped() {
    const table = foreignTable();
    const options = `field_ids {${amount}: 2, ${buyer}: {__duckdb_field_id: 3, ${city}: 4},
      ${items}: {__duckdb_field_id: 5, element: {${sku}: 6}},
      ${prices}: {__duckdb_field_id: 7, value: {${net}: 8}}}`;
    const add = async (n: number, day: string | null) => ({
      add: await table.file(
        `select ${n} as ${amount}, {${city}: 'Oslo'} as ${buyer}, [{${sku}: 'a'}, null] as ${items},
           map {'eur': {${net}: 3}} as ${prices} union all select ${n}, null, null, null`,
        {
          options,
          partitionValues: { 'col-1': day },
          stats: { minValues: { 'col-2': n }, maxValues: { 'col-2': n } },
        },
      ),
    });
    const adds = [await add(1, '2026-03-01'), await add(2, null)];
    table.commit(protocol('columnMapping'), metaData(FIELDS, ['the day'], mode), ...adds);
    return table;
  }

  test('are found at every depth', async () => {
    const rows = await sameRows(await connect(), await store.openTable((await mapped()).dir));
    expect(rows).toHaveLength(4);
    expect(rows[0]).toEqual({
      'the day': '2026-03-01',
      amount: 1,
      buyer: { 'home city': 'Oslo', added: null },
      items: [{ sku: 'a' }, null],
      prices: [{ key: 'eur', value: { net: 3 } }],
    });
    expect(rows[3]).toEqual({ 'the day': null, amount: 2, buyer: null, items: null, prices: null });
  });

  test('keep their values when renamed, and lose them when dropped and added again', async () => {
    const { dir, commit } = await mapped();
    const renamed = [
      field('day', 'date', 1),
      field('total', 'integer', 2),
      field('amount', 'integer', 10),
      field('buyer', struct(field('home city', 'string', 11)), 3),
    ];
    commit(metaData(renamed, ['day'], mode));
    const table = await store.openTable(dir);
    expect((await sameRows(await connect(), table)).slice(0, 2)).toEqual([
      { day: '2026-03-01', total: 1, amount: null, buyer: { 'home city': null } },
      { day: '2026-03-01', total: 1, amount: null, buyer: null },
    ]);
    expect(await rowsOf(table, { where: { amount: null } })).toHaveLength(4);
  });

  test('rule out files by partition values and statistics', async () => {
    const table = await store.openTable((await mapped()).dir);
    rmSync(join(table.dir, table.files[0].path));
    for (const where of [{ amount: { gt: 1 } }, { 'the day': null }])
      expect(await rowsOf(table, { where, columns: ['amount'] })).toEqual([
        { amount: 2 },
        { amount: 2 },
      ]);
    expect(store.prune(table, { 'the day': '2026-03-01' }).files).toEqual([table.files[0]]);
  });

  test('are not written, but can be copied to a plain table', async () => {
    const table = await store.openTable((await mapped()).dir);
    await expect(store.append(table, [])).rejects.toThrow('uses columnMapping');
    await expect(store.compact(table)).rejects.toThrow('uses columnMapping');
    const copy = await store.append(await store.createTable(folder(), table), store.scan(table));
    expect(copy.metadata.schemaString).not.toContain('columnMapping');
    expect(await sameRows(await connect(), copy)).toEqual(await rowsOf(table));
  });

  test('are not restored into a table that no longer maps them', async () => {
    const { dir, commit } = await mapped();
    commit(metaData([field('n', 'long')]));
    const restoring = store.restore(await store.openTable(dir), { version: 0 });
    await expect(restoring).rejects.toThrow('uses columnMapping');
  });
});

async function tableOf(
  fields: unknown[],
  rows: string | Uint8Array,
  features: string[] = [],
  mode?: string,
) {
  const { dir, file, commit } = foreignTable();
  commit(protocol(...features), metaData(fields, [], mode), { add: await file(rows) });
  return store.openTable(dir);
}

test('a file with no field ids is refused by a table that maps by id', async () => {
  const table = await tableOf(
    [field('n', 'integer', 1)],
    'select 1 as "col-1"',
    ['columnMapping'],
    'id',
  );
  await expect(rowsOf(table)).rejects.toThrow('have no field ids');
  await expect((await connect()).expose('t', table)).rejects.toThrow('have no field ids');
});

test('a mapping mode counts only if the protocol has the feature', async () => {
  const table = await tableOf([field('n', 'integer', 1)], 'select 1 as n', [], 'name');
  expect(await sameRows(await connect(), table)).toEqual([{ n: 1 }]);
});

test('a void column or field is NULL, and its table is not written', async () => {
  const fields = [
    field('nothing', 'void'),
    field('s', struct(field('n', 'integer'), field('v', 'void'))),
  ];
  const table = await tableOf(fields, 'select {n: 1} as s');
  expect(await sameRows(await connect(), table)).toEqual([{ nothing: null, s: { n: 1, v: null } }]);
  expect(await rowsOf(table, { where: { nothing: null } })).toHaveLength(1);
  expect(await rowsOf(table, { where: { nothing: { ne: null } } })).toEqual([]);
  await expect(store.append(table, [{}])).rejects.toThrow('has a void column');
});

test.each([
  ['INT96', int96Parquet([1_577_866_150_000_001_000n])],
  [
    'a timestamp with no zone',
    `select timestamp '2020-01-01 08:09:10.000001' as "at", {'at': "at"} as event`,
  ],
])("%s under the type timestamp is in UTC, whatever the engine's zone", async (_, rows) => {
  const at = field('at', 'timestamp');
  const table = await tableOf([at, field('event', struct(at))], rows);
  const instant = { at: '2020-01-01T08:09:10.000001Z' };
  const session = await connect({ timezone: 'America/New_York' });
  expect(await sameRows(session, table)).toEqual([{ ...instant, event: instant }]);
});
