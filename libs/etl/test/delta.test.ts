import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as store from '@mw/partitioned-store';
import { expect, test } from 'vitest';
import { realData } from '#testing/files';
import { sourceWith } from './support.js';

const SHAPE = {
  columns: [
    { name: 'Day', type: 'date' },
    { name: 'n', type: 'integer' },
  ],
  partitionBy: ['Day'],
};
const [MON, TUE] = ['2026-03-02', '2026-03-03'];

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

test.skipIf(!realData)("loads Spark's tables, and refuses a feature by its name", async () => {
  const of = (name: string) =>
    sourceWith({ format: 'delta', files: join(realData, 'delta', name) });
  const [deletes, typed] = [
    of('basic-with-inserts-deletes-checkpoint'),
    of('data-reader-partition-values'),
  ];
  await deletes.load();
  expect(await deletes.query('select count(*), max(id) from t')).toEqual([['41', '65']]);
  await typed.load({}, { timezone: 'Asia/Tokyo' });
  expect(
    await typed.query('select as_timestamp, as_nested_struct.ac.aca from t where as_int = 1'),
  ).toEqual([['2021-09-08T11:11:11Z', '1']]);
  await expect(of('table_with_column_mapping').load()).rejects.toThrow('columnMapping');
});
