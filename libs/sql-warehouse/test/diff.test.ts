import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Warehouse } from '@mw/partitioned-store/internal';
import { expect, test } from 'vitest';
import { diff, diffMarkdown } from '../src/index.js';
import { daily, events, march, model, warehouseWith } from './support.js';

/** Builds a model with each text in turn, and compares the two releases. */
async function diffOf(before: string, after: string, more = {}) {
  const warehouse = warehouseWith({ 'm.t': before });
  await warehouse.build();
  warehouse.models['m.t'] = after;
  expect((await warehouse.build()).ok).toBe(true);
  return diff(warehouse.options({ since: 1, ...more }));
}

const byId = (select: string) => model('grain: id', select);

test('rows are matched by their grain, even when they move to another partition', async () => {
  const rows = (values: string) =>
    daily(
      `select id, dt::date as dt, x::decimal(9,2) as x from (values ${values}) t(id, dt, x)`,
      'grain: id',
    );
  const found = await diffOf(
    rows(`(1, '${march(1)}', 1.5), (2, '${march(1)}', 2), (3, '${march(2)}', 3)`),
    rows(`(1, '${march(3)}', 1.75), (3, '${march(2)}', 3), (4, '${march(3)}', 4)`),
  );
  expect(JSON.stringify(found)).toMatch(
    /^{"tables":\[{"name":"m.t","added":1,"removed":1,"changed":1,/,
  );
  expect(found.tables[0]).toMatchObject({
    key: ['id'],
    partitions: [march(1), march(3)],
    columns: [
      { name: 'dt', changed: 1 },
      { name: 'x', changed: 1, sum: { change: '2.25' } },
    ],
    examples: {
      added: [{ id: 4, dt: march(3), x: '4.00' }],
      removed: [{ id: 2 }],
      changed: [{ before: { dt: march(1), x: '1.50' }, after: { dt: march(3), x: '1.75' } }],
    },
  });
});

test('equal partitions and shared files are not read', async () => {
  const warehouse = warehouseWith({});
  const filesOf = (day: number) => {
    const folder = join(warehouse.dir, 'raw/e', `dt=${march(day)}`);
    return readdirSync(folder).map((name) => join(folder, name));
  };
  await warehouse.write('raw.e', events([1, 2]));
  await warehouse.build();
  const shared = filesOf(2);
  await warehouse.write('raw.e', events([1]), [march(1)]);
  await warehouse.write('raw.e', events([2], 5));
  await warehouse.build();
  expect(filesOf(1)).toHaveLength(2);
  for (const file of [...shared, ...filesOf(1)]) rmSync(file);
  expect((await diff(warehouse.options({ since: 1 }))).tables).toMatchObject([
    { added: 1, removed: 0, rows: { before: 2, after: 3 }, columns: [{ sum: { change: '5' } }] },
  ]);
  await expect(diff(warehouse.options({ since: 0 }))).rejects.toThrow('data file is missing');
});

test("a source's key matches its rows", async () => {
  const warehouse = warehouseWith({});
  await warehouse.write('raw.e', events([1, 2]));
  await warehouse.build();
  await warehouse.write('raw.e', events([2], 5), [march(2)]);
  const stored = await Warehouse.openToWrite(warehouse.dir);
  const latest = await stored.latest('raw.e');
  await stored.save('raw.e', latest, { ...latest, state: { keyed: { key: ['ID'] } } });
  await warehouse.build();
  expect((await diff(warehouse.options({ since: 1 }))).tables).toMatchObject([
    { added: 0, removed: 0, changed: 1, key: ['id'] },
  ]);
});

test('sums are exact, even past 38 digits', async () => {
  const large = `${'9'.repeat(36)}.99`;
  const rows = (count: number, value: string) =>
    `select '${value}'::decimal(38,2) as x, 0.1::double * (range + 1) as y from range(${count})`;
  const [table] = (await diffOf(rows(1, '-0.01'), rows(3, large))).tables;
  const total = `2${'9'.repeat(36)}.97`;
  expect(table.columns.map(({ sum }) => sum)).toEqual([
    { change: total.replace(/7$/, '8'), before: '-0.01', after: total },
    { change: '0.5', before: '0.1', after: '0.6' },
  ]);
});

test.each([
  ['10::int', '10::decimal(9,3)', 0],
  ['100::int', '1::decimal(9,3)', 1],
  ['-0.5::decimal(1,1)', '-0.5::decimal(9,3)', 0],
  ['0::decimal(1,1)', '0::int', 0],
  ['1.1::decimal(38,18)', '1.1::double', 0],
  ['9007199254740993', '9007199254740993::double', 1],
  ['1.5::double', '2', 1],
  ["'7'", '7', 0],
  ["'seven'", '7', 1],
  ['null::int', 'null::date', 0],
  ['[1, 2]', '[1, 2]::bigint[]', 0],
  ["map {'a': 1}", "{'a': 1}", 1],
])('from %s to %s, %i rows change', async (before, after, changed) => {
  const row = (value: string) => byId(`select 1 as id, ${value} as x`);
  expect((await diffOf(row(before), row(after))).tables).toMatchObject([
    { added: 0, removed: 0, changed, columns: [{ name: 'x', previousType: expect.any(String) }] },
  ]);
});

test('with no column in common, every row goes and comes', async () => {
  expect((await diffOf('select 1 as a', 'select 1 as b')).tables).toMatchObject([
    { added: 1, removed: 1, examples: { added: [{ b: 1 }], removed: [{ a: 1 }] } },
  ]);
});

test('a new partition column or letter case changes no row', async () => {
  expect((await diffOf(daily(events([1, 2])), events([1, 2]))).tables).toMatchObject([
    { added: 0, removed: 0, partitionBy: { before: ['dt'], after: [] }, columns: [] },
  ]);
  expect((await diffOf('select 1 as a', 'select 1 as "A"')).tables).toMatchObject([
    { added: 0, removed: 0, columns: [{ name: 'A', previousName: 'a' }] },
  ]);
});

test('only the saved queries that the change breaks are listed', async () => {
  const queries = Object.entries({
    broken: 'select b from m.t where a = $a',
    fine: 'select a from m.t',
    never: 'select c from m.t',
  }).map(([name, text]) => ({ name, text, file: `${name}.sql` }));
  const found = await diffOf('select 1 as a, 2 as b', 'select 1 as a', { queries });
  expect(found.brokenQueries).toMatchObject([
    { name: 'broken', error: { place: { file: 'broken.sql', line: 1 } } },
  ]);
  expect(diffMarkdown(found)).toMatch(/no longer bind\n\n- `broken`: /);
});

test('what to compare must exist', async () => {
  const warehouse = warehouseWith({ 'm.t': 'select 1 as a' });
  await warehouse.build();
  const attempt = (more) => diff(warehouse.options(more));
  expect((await attempt({ since: new Date() })).tables).toEqual([]);
  expect((await attempt({ since: '0' })).tables).toMatchObject([{ status: 'added', added: 1 }]);
  await expect(attempt({})).rejects.toThrow('either since or branch');
  await expect(attempt({ since: 2 })).rejects.toThrow('The newest is 1');
  await expect(attempt({ since: 'monday' })).rejects.toThrow('is not a time');
  await expect(attempt({ since: '2001-01-01' })).rejects.toThrow('nothing was published by');
  await expect(attempt({ since: 0, select: ['m.u'] })).rejects.toThrow('Did you mean m.t');
});

test('Markdown keeps text as text, and has rows only on request', async () => {
  const text = 'a|b\\|`c` <img src=x> @team #1 [l](http://x) **b**\nnext\u202e';
  const row = (value: string) => byId(`select 1 as id, '${value}' as "x|@y"`);
  const found = await diffOf(row('private'), row(text));
  expect(diffMarkdown(found)).not.toMatch(/private|team/);

  const markdown = diffMarkdown(found, { examples: true });
  const [line] = markdown.split('\n').filter((each) => each.startsWith('| ~'));
  const [, cell] = /^\| ~ \| `1` \| `private` → <code>([\w &#;]*)<\/code> \|$/.exec(line);
  expect(cell.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))).toBe(
    text.replace('\n', '\\n').replace('\u202e', '\\u202e'),
  );
  expect(markdown).not.toMatch('@');
});

test('Markdown fits a comment, however large the diff', async () => {
  const columns = Array.from(
    { length: 60 },
    (_, n) => `repeat('<', 500) as "${'é'.repeat(90)}${n}"`,
  );
  const found = await diffOf('select 1 as a', `select ${columns}`);
  const tables = Array.from({ length: 500 }, (_, n) => ({ ...found.tables[0], name: `m.t${n}` }));
  const markdown = diffMarkdown({ ...found, tables }, { examples: true });
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(60_000);
  expect(markdown).toMatch(/500 tables differ[^]*and 400 more tables[^]*The rest is left out/);
});
