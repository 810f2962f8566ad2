import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { inferSource } from '../src/index.js';
import { parquetOf, sourceWith } from './support.js';

const typesOf = ({ table }) =>
  Object.fromEntries(table.columns.map(({ name, type }) => [name, type]));

describe('folders written key=value', () => {
  test.each([
    ['parquet', () => parquetOf('select 1 as n')],
    ['csv', () => 'n\n1\n'],
    ['jsonl', () => '{"n": 1}\n'],
  ])('are inferred as typed columns, and can partition: %s', async (format, content) => {
    const bytes = await content();
    const paths = [
      'dt=2026-03-01/country=NO/hour=07',
      'dt=2026-03-02/country=NO/hour=07',
      'dt=2026-03-02/country=a%2Fb/hour=__HIVE_DEFAULT_PARTITION__',
    ];
    const source = sourceWith(
      {},
      Object.fromEntries(paths.map((path) => [`${path}/part-0.${format}`, bytes])),
    );
    const inferred = await inferSource({ files: 'data', partition: 'dt' }, { root: source.root });
    expect(inferred.source.columns).toMatchObject({ dt: 'date', country: 'text', hour: 'integer' });
    expect((await source.load(inferred.source)).changed).toEqual(['2026-03-01', '2026-03-02']);
    expect(await source.query('select n, dt, country, hour from t order by _file')).toEqual([
      ['1', '2026-03-01', 'NO', '7'],
      ['1', '2026-03-02', 'NO', '7'],
      ['1', '2026-03-02', 'a/b', null],
    ]);
  });

  test('need no declaration beside Parquet, and a code never becomes a number', async () => {
    const bytes = await parquetOf(`select 1 as n, 'x' as kind`);
    const source = sourceWith(
      { partition: 'dt' },
      { 'dt=2026-03-01/zip=12345/kind=7/a.parquet': bytes },
    );
    expect(typesOf(await source.load())).toMatchObject({ dt: 'date', zip: 'long', kind: 'string' });
    expect(await source.query('select kind, zip from t')).toEqual([['x', '12345']]);
    source.put({ 'dt=2026-03-01/zip=__HIVE_DEFAULT_PARTITION__/kind=7/a.parquet': bytes });
    await source.load();
    source.put({ 'dt=2026-03-01/zip=02134/kind=7/a.parquet': bytes });
    await expect(source.load()).rejects.toThrow('Declare the column zip as text');
  });

  test('feed a column by its alias and format, unless the file does', async () => {
    const day = { type: 'date', required: true, aliases: ['ds'], format: '%Y%m%d' };
    const source = sourceWith(
      { columns: { n: 'integer', day } },
      { 'ds=20260301/a.csv': 'n\n1\n', 'ds=latest/b.csv': 'n,day\n2,20260305\n' },
    );
    await source.load();
    expect(await source.query()).toEqual([
      ['1', '2026-03-01'],
      ['2', '2026-03-05'],
    ]);
    source.put({ 'ds=latest/c.csv': 'n\n3\n' });
    await expect(source.load()).rejects.toThrow('the folder day=latest holds no date');
  });

  test('give their values to a file that moves into them', async () => {
    const source = sourceWith({ columns: { n: 'integer' } }, { 'a.csv': 'n\n1\n' });
    await source.load();
    mkdirSync(source.path('shop=3'));
    renameSync(source.path('a.csv'), source.path('shop=3/a.csv'));
    await source.load();
    expect(await source.query()).toEqual([['1', '3']]);
    rmSync(source.path('shop=3'), { recursive: true });
    await source.load({ columns: { n: 'integer', shop: 'integer' }, partition: 'shop' });
    expect(await source.query('select shop + 1 from t')).toEqual([['4']]);
  });
});

test.each(['data', 'data/**/*'])(
  '%s leaves out what writers put beside their files',
  async (files) => {
    const side = [
      '_temporary/0/part-1.csv',
      '.spark-staging-1/part-2.csv',
      '_metadata',
      '_committed_1',
      'x/_SUCCESS',
      'part-3.csv._COPYING_',
    ];
    const source = sourceWith(
      { files },
      {
        ...Object.fromEntries(side.map((path, n) => [path, `n\n${n}\n`])),
        '_b.csv': 'n\nb\n',
        '_k=1/a.csv': 'n\na\n',
      },
    );
    await source.load();
    expect(await source.query('select n from t order by n')).toEqual([['a'], ['b']]);
    await source.load({ files: 'data/_temporary/*/*.csv' });
    expect(await source.query('select n from t order by n')).toEqual([['0'], ['a'], ['b']]);
  },
);

test('a Delta table is read only through its log', async () => {
  const lake = sourceWith(
    { columns: { n: 'integer' }, on_change: 'replace' },
    { 'a.csv': 'n\n1\n' },
  );
  await lake.load();
  lake.put({ 'a.csv': 'n\n2\n' });
  await lake.load();
  const source = sourceWith({});
  renameSync(lake.warehouse, `${source.root}/lake`);
  for (const files of ['lake', 'lake/raw/t/*.parquet', 'lake/raw/t/_data', '**/*.parquet'])
    await expect(source.load({ files })).rejects.toThrow('lake/raw/t: this is a Delta table');
  // Files that are named one by one are read, and naming their table later takes deleted rows out.
  const parts = readdirSync(`${source.root}/lake/raw/t/_data`).filter((name) =>
    name.endsWith('.parquet'),
  );
  await source.load({ files: parts.map((name) => `lake/raw/t/_data/${name}`) });
  expect(await source.query('select n from t order by n')).toEqual([['1'], ['2']]);
  await source.load({ files: ['lake', 'lake/raw/t'] });
  expect(await source.query('select n from t')).toEqual([['2']]);
});
