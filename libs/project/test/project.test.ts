import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, write } from '#testing/files';
import { initProject, openProject } from '../src/index.js';

const source = (lines: string) =>
  `sources:\n  raw.t:\n    files: data\n${lines.replace(/^/gm, '    ')}\n`;

describe('a bad mw.yaml gives its line', () => {
  test.each([
    ['name: a\ntimezon: UTC', 'mw.yaml:2: unknown key "timezon". Did you mean timezone?'],
    ['\ntimezone: Mars/Olympus', 'mw.yaml:2: timezone: must be a zone'],
    ['memory: lots', 'mw.yaml:1: memory: must be a size'],
    ['name: a\nname: b', 'mw.yaml:2: Map keys must be unique'],
    ['sources:\n  orders:\n    files: x', 'mw.yaml:2: "orders" is not a table name'],
    [
      'sources:\n  raw.t:\n    file: x',
      'mw.yaml:3: sources.raw.t: unknown key "file". Did you mean files?',
    ],
    ['sources:\n  raw.t:\n    partition: x', 'mw.yaml:2: sources.raw.t.files: '],
    ['sources:\n  raw.t:\n    files: *.csv', /mw.yaml:3: [^]*quotes/],
    [
      source('columns:\n  a: intger'),
      'mw.yaml:5: sources.raw.t.columns.a.type: "intger" is not a type. Did you mean integer?',
    ],
    [source('columns:\n  a: { type: text, alias: [b] }'), /mw.yaml:5: .*Did you mean aliases/],
    [source('partition: dtt\ncolumns: { dt: date }'), /mw.yaml:4: .*Did you mean dt/],
    [source('columns:\n  a_b: text\n  AB: text'), /mw.yaml:6: .*would both match/],
    [source('max_rejects: some'), /mw.yaml:4: .*a count, or a share/],
    [source('on_change: merge'), /mw.yaml:4: .*"replace" or "keep"/],
  ])('%j', (text, message) =>
    expect(openProject(folder({ 'mw.yaml': text }))).rejects.toThrow(message),
  );

  test('also for a fault that only the build finds', async () => {
    const root = folder({
      'mw.yaml': source('columns:\n  a: text\n  b: { type: text, sql: upper(c) }'),
      'data/a.csv': 'a\n1',
    });
    const { tables } = await (await openProject(root)).build();
    expect(tables[0].reason).toMatch('mw.yaml:6: the column b: its sql reads c');
  });

  test('a decimal needs no quotes inside braces', async () => {
    const root = folder({
      'mw.yaml': source('columns:\n  a: { type: decimal(9,2), required: true }'),
      'data/a.csv': 'a\n1',
    });
    const project = await openProject(root);
    await project.build();
    expect((await project.query('select a from raw.t')).rows).toEqual([{ a: '1.00' }]);
  });
});

describe('a project', () => {
  async function shop() {
    const root = join(folder(), 'id=7', `r[1] "it's"`);
    await initProject(root);
    write(root, {
      'data/orders.csv': 'Order No;Amount;At\n1;2,50;2026-03-01 10:00\n2;3,75;2026-03-02 11:00\n',
      'models/core/total.sql':
        '/*--- description: The sum ---*/ select sum(amount) as total from raw.orders',
      'queries/over.sql': 'select order_no from raw.orders where amount > $least',
    });
    const project = await openProject(root);
    await project.add({
      table: 'raw.orders',
      files: 'data/*.csv',
      partition: 'at',
      max_rejects: 1,
    });
    expect((await project.build()).ok).toBe(true);
    return { root, project };
  }

  test('goes from a file to an answer, under any folder name', async () => {
    const { root, project } = await shop();
    expect(await project.query('from core.total')).toEqual({
      columns: [{ name: 'total', type: 'DECIMAL(38,2)' }],
      rows: [{ total: '6.25' }],
    });
    expect((await project.query('over', { params: { least: '2.504' } })).rows).toEqual([
      { order_no: 2n },
    ]);
    await expect(project.query('ovre')).rejects.toThrow('Did you mean over?');
    expect(readFileSync(join(root, 'mw.yaml'), 'utf8')).toMatch('# Declare a source');
    await expect(initProject(root)).rejects.toThrow('exists already');
  });

  test('can be moved, and stays fresh', async () => {
    const { root } = await shop();
    const moved = join(folder(), 'moved');
    renameSync(root, moved);
    const { tables } = await (await openProject(moved)).build();
    expect(tables.map(({ status }) => status)).toEqual(['fresh', 'fresh', 'fresh']);
  });

  test('counts the rows of a deleted file, and forgets them on request', async () => {
    const { root, project } = await shop();
    await expect(project.forget(['data/orders.csv'])).rejects.toThrow('would load it again');
    await expect(project.forget(['data/order.csv'])).rejects.toThrow(
      'Did you mean data/orders.csv?',
    );
    rmSync(join(root, 'data/orders.csv'));
    expect(await project.tables()).toMatchObject([
      {
        name: 'raw.orders',
        files: { loaded: 1, gone: 1, goneRows: 2 },
        stored: { rows: 2, partitionBy: 'dt' },
      },
      { name: 'raw.orders_rejects', stored: { rows: 0 } },
      { name: 'core.total', description: 'The sum' },
    ]);
    await project.forget(['data/orders.csv']);
    await project.build();
    expect((await project.query('from core.total')).rows).toEqual([{ total: null }]);
  });

  test('writes results with every digit, and text as text', async () => {
    const { root, project } = await shop();
    const sql = `select 9007199254740993 as n, -12345678901234567.89 as d, '=1+1' as "@t", '' as e, null as z,
      timestamptz '2026-03-01 10:00:00.123456Z' as t, [{a: 0.10}] as l, 'nan'::double as f`;
    const written = async (format, more = {}) => {
      await project.writeQuery(sql, { format, to: join(root, 'out'), ...more });
      return readFileSync(join(root, 'out'), 'latin1');
    };
    expect(await written('json')).toBe(
      '[\n{"n":9007199254740993,"d":-12345678901234567.89,"@t":"=1+1","e":"","z":null,' +
        '"t":"2026-03-01T10:00:00.123456Z","l":[{"a":0.10}],"f":"NaN"}\n]\n',
    );
    expect(await written('csv')).toBe(
      `n,d,'@t,e,z,t,l,f\n9007199254740993,-12345678901234567.89,'=1+1,"",,2026-03-01T10:00:00.123456Z,"[{""a"":0.10}]",NaN\n`,
    );
    expect(await written('csv', { escape: false })).toMatch(',=1+1,');
    expect(await written('parquet')).toMatch(/^PAR1/);

    await expect(
      project.writeQuery(`select error('no')`, { format: 'csv', to: join(root, 'out') }),
    ).rejects.toThrow('no');
    expect(readFileSync(join(root, 'out'), 'latin1')).toMatch(/^PAR1/);
  });
});

test('the overview says which tables are held back, and why', async () => {
  const root = folder({
    'mw.yaml': source('columns:\n  x: integer'),
    'data/a.csv': 'x\n1\n',
    'models/a/m.sql': '/*---\nchecks: [expect: x > 0]\n---*/\nselect x from raw.t',
  });
  const project = await openProject(root);
  await project.build();
  write(root, { 'data/b.csv': 'x\n-1\n' });
  await project.build();
  const { tables } = await project.overview();
  expect(tables.find(({ name }) => name === 'raw.t').held).toMatch('a.m failed: check failed');
});
