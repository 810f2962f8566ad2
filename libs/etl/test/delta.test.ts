import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as store from '@mw/partitioned-store';
import { expect, test } from 'vitest';
import { realData } from '#testing/files';
import { field, foreignTable, int96Parquet, metaData, protocol } from '#testing/foreign-delta';
import { sourceWith } from './support.js';

const SHAPE = {
  columns: [
    { name: 'Day', type: 'date' },
    { name: 'n', type: 'integer' },
  ],
  partitionBy: ['Day'],
};
const MON = '2026-03-02';
const TUE = '2026-03-03';

test.each([{ format: 'delta' }, {}])(
  'with %j, a source follows the newest version',
  async (keys) => {
    const source = sourceWith({ ...keys, partition: 'day' });
    const rows = async (more = {}) =>
      (await source.load(more)) &&
      source.query('select * exclude (_file, _row) from t order by all');
    let table = await store.createTable(join(source.root, 'data'), SHAPE);
    expect((await source.load()).table.columns.map(({ name }) => name)).toEqual([
      'day',
      'n',
      '_file',
      '_row',
    ]);

    // These three files have the same bytes.
    for (const Day of [MON, MON, TUE]) table = await store.append(table, [{ Day, n: 1 }]);
    expect(await rows()).toEqual([
      [MON, '1'],
      [MON, '1'],
      [TUE, '1'],
    ]);
    table = (await store.compact(table)).table;
    expect(await rows()).toHaveLength(3);
    table = await store.replacePartitions(table, { Day: MON }, []);
    expect(await source.load()).toMatchObject({ changed: [MON], files: [{ event: 'removed' }] });
    await store.addColumns(table, [{ name: 'note', type: 'string' }]);
    expect(await rows()).toEqual([[TUE, '1', null]]);
    expect((await source.load()).computed).toEqual([]);

    renameSync(table.dir, join(source.root, 'moved'));
    expect(await rows({ files: 'moved' })).toEqual([[TUE, '1', null]]);
    rmSync(join(source.root, 'moved'), { recursive: true });
    expect(await rows({ files: 'moved' })).toEqual([[TUE, '1', null]]);
  },
);

test('declared columns are cast strictly, and a missing data file is named', async () => {
  const source = sourceWith({ format: 'delta', columns: { n: 'decimal(2,0)' }, max_rejects: 1 });
  const empty = await store.createTable(join(source.root, 'data'), SHAPE);
  const table = await store.append(empty, [{ n: 1 }, { n: 100 }]);
  await source.load();
  expect(await source.query('select n from t union all select _row from rejects')).toEqual([
    ['1'],
    ['2'],
  ]);
  rmSync(join(table.dir, table.files[0].path));
  await expect(source.load()).rejects.toThrow(table.files[0].path);
});

test.each([{}, { on_change: 'keep' }])(
  'with %j, a source follows deletion vectors',
  async (keys) => {
    const source = sourceWith(keys);
    const { file, commit, vector } = foreignTable(join(source.root, 'data'));
    const rows = async () =>
      (await source.load()) && (await source.query('select n from t order by n')).join();
    const whole = await file('select unnest([1, 2, 3, 4]) as n');
    const other = await file('select 5 as n');
    commit(
      protocol('deletionVectors'),
      metaData([field('n', 'integer')]),
      { add: whole },
      { add: other },
    );
    expect(await rows()).toBe('1,2,3,4,5');

    let current = whole;
    for (const [deleted, left] of [
      [[1], '1,3,4,5'],
      [[2], '1,2,4,5'],
      [[0, 1, 2, 3], '5'],
      [undefined, '1,2,3,4,5'],
      [[0], '2,3,4,5'],
    ]) {
      const next = { ...whole, deletionVector: deleted && vector(deleted) };
      commit({ add: next }, { remove: current });
      current = next;
      expect(await rows()).toBe(left);
    }
    expect((await source.load()).computed).toEqual([]);
  },
);

test('rows keep their order where some are deleted, so each has its file and number', async () => {
  const source = sourceWith({});
  const { file, commit, vector } = foreignTable(join(source.root, 'data'));
  const adds = [];
  for (const deletionVector of [vector([0]), undefined, vector([0], 'i')]) {
    const sql = `select range as n from range(${deletionVector ? 0 : 1}, 150000)`;
    adds.push({
      add: { ...(await file(sql, { options: 'row_group_size 4096' })), deletionVector },
    });
  }
  commit(protocol('deletionVectors'), metaData([field('n', 'long')]), ...adds);
  await source.load();
  const sql = 'select count(*), count(*) filter (n = _row) from t group by _file';
  expect(await source.query(sql)).toEqual(adds.map(() => ['149999', '149999']));
});

test('a source follows mapped columns that swap their names, or are dropped and added again', async () => {
  const source = sourceWith({});
  const { file, commit } = foreignTable(join(source.root, 'data'));
  const schema = (a: number, b: number) =>
    metaData([field('a', 'integer', a), field('b', 'integer', b)], [], 'name');
  const rows = async () => (await source.load()) && source.query('select a, b from t');
  commit(protocol('columnMapping'), schema(1, 2), {
    add: await file('select 1 "col-1", 2 "col-2"'),
  });
  expect(await rows()).toEqual([['1', '2']]);
  commit(schema(2, 1));
  expect(await rows()).toEqual([['2', '1']]);
  commit(schema(2, 3));
  expect(await rows()).toEqual([['2', null]]);
});

test("INT96 is an instant in any project's zone, and a void column is NULL", async () => {
  const source = sourceWith({});
  const { file, commit } = foreignTable(join(source.root, 'data'));
  const add = await file(int96Parquet([1_577_866_150_000_000_000n]));
  commit(protocol(), metaData([field('at', 'timestamp'), field('nothing', 'void')]), { add });
  await source.load({}, { timezone: 'America/New_York' });
  expect(await source.query()).toEqual([['2020-01-01T08:09:10Z', null]]);
});

test.skipIf(!realData)("loads Spark's tables", async () => {
  const of = (name: string) =>
    sourceWith({ format: 'delta', files: join(realData, 'delta', name) });
  const deletes = of('basic-with-inserts-deletes-checkpoint');
  const typed = of('data-reader-partition-values');
  await deletes.load();
  expect(await deletes.query('select count(*), max(id) from t')).toEqual([['41', '65']]);
  await typed.load({}, { timezone: 'Asia/Tokyo' });
  expect(
    await typed.query('select as_timestamp, as_nested_struct.ac.aca from t where as_int = 1'),
  ).toEqual([['2021-09-08T11:11:11Z', '1']]);
  for (const [name, count] of [
    ['table_with_column_mapping', '5'],
    ['dv-partitioned-with-checkpoint', '35'],
  ]) {
    const source = of(name);
    await source.load();
    expect(await source.query('select count(*) from t')).toEqual([[count]]);
  }
});
