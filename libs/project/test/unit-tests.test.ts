import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from '#testing/files';
import { initProject, openProject } from '../src/index.js';
import { listTemplates } from '../src/internal.js';

const shop = (files = {}) =>
  openProject(
    folder({
      'mw.yaml': `timezone: Asia/Tokyo
sources:
  raw.orders:
    files: data/*.csv
    columns: { id: integer, code: text, at: timestamp, dt: date, amount: 'decimal(18,2)', parts: 'struct(sku text, n integer)[]' }`,
      'models/core/orders.sql':
        'select *, "at"::date as day, map([1], [code]) as codes from raw.orders where amount is distinct from 0',
      'models/marts/total.sql':
        'select count(*) as n, sum(amount) as total, sum(amount) / 3 as third from core.orders',
      ...files,
    }),
  );

const outcomeOf = async (yaml) =>
  (await (await shop({ 'tests/t.yaml': yaml })).test()).tests[0].error?.message;

test.each(listTemplates())(
  'the tests of the %s template pass with no data, and store nothing',
  async (template) => {
    const dir = folder();
    await initProject(dir, { template });
    const { tests } = await (await openProject(dir)).test();
    expect(tests.length).toBeGreaterThan(1);
    expect(tests.flatMap(({ error }) => error?.message ?? [])).toEqual([]);
    expect(existsSync(join(dir, 'warehouse'))).toBe(false);
  },
);

test('values are read as written, in the type and zone of their column', async () => {
  const given = `model: core.orders
given:
  raw.orders:
    - { id: 9007199254740993, code: 007, at: 2026-03-01T20:00:00Z, parts: [{ sku: "it's", n: 2 }, { sku: b }] }
expect:
`;
  const row = `{ id: 9007199254740993, code: '007', day: 2026-03-02, _row: 1, codes: { 1: 007 }, parts: [{ sku: "it's", n: 2 }, { sku: b, n: null }] }`;
  expect(await outcomeOf(`${given}  - ${row}`)).toBeUndefined();
  for (const wrong of ['{ id: 9007199254740992 }', '{ code: 7 }', '{ parts: [] }', '{ id: null }'])
    expect(await outcomeOf(`${given}  - ${wrong}`), wrong).toContain('gives other rows');
});

test('a failure shows the rows that differ, repeats counted', async () => {
  expect(
    await outcomeOf(`model: core.orders
given: { raw.orders: [{ id: 1, amount: 5 }, { id: 1, amount: 5 }, { id: 2 }] }
expect: [{ id: 1, amount: 5 }, { id: 2, amount: 1.5 }]`),
  ).toBe(`tests/t.yaml:3: core.orders gives other rows
          id  amount
expected  2   1.50
got       1   5.00
got       2   NULL`);
});

test.each([
  ['{ amount: 1.005 }', '3: amount is of type decimal(18,2), which cannot hold "1.005"'],
  ['{ id: 1.5 }', '3: id is of type long, which cannot hold "1.5"'],
  ['{ dt: 2026-02-30 }', '3: dt is of type date, which cannot hold "2026-02-30"'],
  ['{ code: [a] }', '3: code is of type string, which cannot hold this list or object'],
  ['{ amont: 1 }', '3: no column named amont\nDid you mean amount?'],
])('the row %s is refused at its line', async (row, message) => {
  expect(await outcomeOf(`model: core.orders\ngiven:\n  raw.orders: [${row}]\nexpect: []`)).toBe(
    `tests/t.yaml:${message}`,
  );
});

test('a table or model that plays no part is refused', async () => {
  expect(await outcomeOf('model: core.order\nexpect: []')).toContain('Did you mean core.orders?');
  expect(
    await outcomeOf('model: marts.total\ngiven:\n  core.orders: []\n  raw.orders: []\nexpect: []'),
  ).toContain('t.yaml:4: marts.total does not read raw.orders');
  await expect(outcomeOf('- model: core.orders\n  expct: []')).rejects.toThrow(
    't.yaml:2: unknown key "expct"',
  );
});

test('testModel computes the models in between, and rejects on a difference', async () => {
  const project = await shop();
  const test = {
    model: 'marts.total',
    given: { 'raw.orders': [{ amount: 1, id: 1n, at: new Date(0) }, { amount: 0 }] },
  };
  await project.testModel({ ...test, expect: [{ n: 1, total: '1.00', third: 0.3333333333 }] });
  await expect(project.testModel({ ...test, expect: [] })).rejects.toMatchObject({
    code: 'TEST_FAILED',
  });
});
