import { rmSync } from 'node:fs';
import { findTable, tableDir } from '@mw/partitioned-store';
import { withEngine } from '@mw/partitioned-store/duckdb';
import { literal } from '@mw/partitioned-store/duckdb/internal';
import { describe, expect, test } from 'vitest';
import { inferSource } from '../src/index.js';
import { sourceWith } from './support.js';

const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

const columns = {
  id: 'integer',
  cart: 'struct(total integer, buyer struct(name text), items struct(sku text)[])',
};

/** Each row's cart as JSON, which shows the order of its fields too. */
const carts = async (source) =>
  (await source.query('select to_json(cart)::varchar from t order by id')).flat();

describe('a key that its struct lacks', () => {
  const files = {
    'a.jsonl': lines({ id: 1, cart: { total: 5, items: [{ sku: 'x' }] } }),
    'b.jsonl': lines(
      { id: 2, cart: { voucherCode: 'Z9', buyer: { Name: 'Ann', age: 31 }, never: null } },
      { id: 3, cart: null },
    ),
    'c.jsonl': lines({
      id: 4,
      cart: { voucher_code: 7, VOUCHERCODE: 'Y', items: [null, { sku: 'y', size: { w: [1] } }] },
    }),
  };
  const expected = [
    {
      total: 5,
      buyer: null,
      items: [{ sku: 'x', size: null }],
      voucher_code: null,
      vouchercode: null,
    },
    {
      total: null,
      buyer: { name: 'Ann', age: '31' },
      items: null,
      voucher_code: null,
      vouchercode: 'Z9',
    },
    null,
    {
      total: null,
      buyer: null,
      items: [null, { sku: 'y', size: '{"w":[1]}' }],
      voucher_code: '7',
      vouchercode: 'Y',
    },
  ].map((cart) => cart && JSON.stringify(cart));

  test.each(['abc', 'a b c', 'c b a', 'b ac'])('is kept when files arrive as %s', async (order) => {
    const source = sourceWith({ columns });
    for (const letters of order.split(' ')) {
      const names = [...letters].map((letter) => `${letter}.jsonl`);
      source.put(Object.fromEntries(names.map((name) => [name, files[name]])));
      const { files: read } = await source.load();
      expect(read.map(({ event }) => event)).toEqual(names.map(() => 'new'));
    }
    expect(await carts(source)).toEqual(expected);
    expect(await source.query('select cart.buyer.age from t where id = 2')).toEqual([['31']]);
    expect((await source.load()).changed).toEqual([]);
  });

  test('is kept in and beside the rows of archived files, also through a full load', async () => {
    const source = sourceWith({ columns });
    for (const [name, content] of Object.entries(files)) {
      source.put({ [name]: content });
      await source.load();
      if (name !== 'c.jsonl') rmSync(source.path(name));
    }
    await source.load({}, { full: true });
    expect(await carts(source)).toEqual(expected);
  });

  test('that the table has already leaves the stored rows alone', async () => {
    const source = sourceWith({ columns }, files);
    const { table: before } = await source.load();
    source.put({ 'd.jsonl': lines({ id: 5, cart: { voucherCode: 'X' } }) });
    await source.load();
    const after = await findTable(tableDir(source.warehouse, 'raw.t'));
    const paths = ({ files: stored }) => stored.map(({ path }) => path);
    expect(paths(after)).toEqual(expect.arrayContaining(paths(before)));
  });

  test('comes and goes with a corrected file, as in a clean load', async () => {
    const declaration = { columns: { id: 'integer', cart: 'struct(total integer)[]' } };
    const steady = [1, 2, 3].map((id) => ({ id, cart: [{ total: id }] }));
    const source = sourceWith(declaration, {
      'a.jsonl': lines({ id: 0, cart: [{ total: 0, stays: 'yes' }] }),
      'b.jsonl': lines(...steady, { id: 4 }),
    });
    await source.load();
    source.put({ 'b.jsonl': lines(...steady, { id: 4, cart: [{ stays: 1, typo: 1 }] }) });
    await source.load();
    expect((await carts(source))[0]).toBe('[{"total":0,"stays":"yes","typo":null}]');
    source.put({ 'b.jsonl': lines(...steady, { id: 4 }) });
    await source.load();
    expect((await carts(source))[0]).toBe('[{"total":0,"stays":"yes"}]');
  });

  test('takes its type once it is declared', async () => {
    const source = sourceWith(
      { columns: { cart: 'struct(total integer)' } },
      { 'a.jsonl': lines({ cart: { itemCount: 2 } }) },
    );
    await source.load();
    await source.load({ columns: { cart: 'struct(total integer, item_count integer)' } });
    expect(await source.query()).toEqual([[{ total: null, item_count: 2n }]]);
  });

  test('does not displace the key that has the exact name', async () => {
    const content = lines({ cart: { _total: 'a', total: 1 } });
    const source = sourceWith(
      { columns: { cart: 'struct(total integer)' } },
      { 'a.jsonl': content },
    );
    await source.load();
    expect(await source.query()).toEqual([[{ total: 1n, _total: 'a' }]]);
  });

  test('is kept from a CSV cell and from Parquet too', async () => {
    const source = sourceWith(
      { columns: { id: 'integer', cart: 'struct(total integer)' } },
      { 'a.csv': `id,cart\n1,"{""total"": 1, ""it's"": 1.50}"\n` },
    );
    const copy = `copy (select 2 as id, {b: true, total: 2} as cart) to ${literal(source.path('b.parquet'))}`;
    await withEngine({}, (engine) => engine.session((session) => session.run(copy)));
    await source.load();
    expect(await carts(source)).toEqual([
      `{"total":1,"b":null,"it's":"1.50"}`,
      `{"total":2,"b":"true","it's":null}`,
    ]);
  });

  test.each([
    [{ '': 1 }, `its struct has no field "", and that can't name one`],
    [{ tag: 1, TAG: 2 }, 'the field tag is given twice'],
    [
      Object.fromEntries(Array.from({ length: 2001 }, (_, n) => [`user${n}`, n])),
      'a.jsonl:1: the column cart is over the limit of 2,000 undeclared fields',
    ],
  ])('stops a load if it can be no field: %#', (cart, message) =>
    expect(sourceWith({ columns }, { 'a.jsonl': lines({ cart }) }).load()).rejects.toThrow(message),
  );
});

describe("MongoDB's Extended JSON", () => {
  const shared = { key: { $oid: '111111111111111111111111' }, price: { $numberDecimal: '19.90' } };
  const canonical = {
    ...shared,
    seen: { $date: { $numberLong: '-1500' } },
    count: { $numberInt: '3' },
    stats: { rates: [{ $numberDouble: '0.25' }, { $numberDouble: 'NaN' }] },
  };
  const relaxed = {
    ...shared,
    seen: { $date: '1969-12-31T23:59:58.5Z' },
    count: 3,
    stats: { rates: [0.25, { $numberDouble: 'NaN' }] },
  };

  test('gives plain values in both of its forms', async () => {
    const source = sourceWith({}, { 'a.json': lines(canonical, relaxed) });
    const { source: declared } = await inferSource({ files: 'data' }, { root: source.root });
    expect(declared.columns).toEqual({
      key: 'text',
      price: 'decimal(18,2)',
      seen: 'timestamp',
      count: 'integer',
      stats: 'struct(rates decimal(18,2)[])',
    });
    await source.load(declared);
    const row = [
      '1'.repeat(24),
      '19.90',
      '1969-12-31T23:59:58.500Z',
      '3',
      { rates: ['0.25', null] },
    ];
    expect(await source.query()).toEqual([row, row]);
  });

  test('stays as it is written in a column declared as its wrapper, or as json', async () => {
    const declaration = { columns: { key: 'struct("$oid" text)', price: 'json' } };
    const source = sourceWith(declaration, { 'a.json': lines(shared) });
    await source.load();
    expect(await source.query()).toEqual([[shared.key, JSON.stringify(shared.price)]]);
  });
});
