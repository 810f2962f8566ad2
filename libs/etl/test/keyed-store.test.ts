import { join } from 'node:path';
import { scanSql, withEngine } from '@mw/partitioned-store/duckdb';
import { Warehouse } from '@mw/partitioned-store/internal';
import { expect, test } from 'vitest';
import { folder } from '#testing/files';
import { findInSources, stageKeyed } from '../src/internal.js';

const shape = {
  columns: [
    { name: 'id', type: 'long' },
    { name: 'plan', type: 'string' },
  ],
  partitionBy: [],
};
const rows = (values) => `from (values ${values}) as t(id, plan)`;

function withStore(work) {
  return withEngine({ scratch: folder() }, (engine) =>
    engine.session(async (session) => {
      const warehouse = await Warehouse.openToWrite(join(folder(), 'warehouse'));
      const store = async (change) => {
        const place = { warehouse, name: 'app.users' };
        const staged = await stageKeyed(session, place, { shape, key: ['id'], ...change });
        return { ...staged, saved: await staged.save({ position: change.clock }) };
      };
      const read = async (table, list) => {
        const sql = `select concat_ws(' ', ${list}) as line from (${scanSql(table)}) order by 1`;
        return (await session.rows(sql)).map(({ line }) => line);
      };
      await work(store, read, (values) => findInSources(session, warehouse, values, {}));
    }),
  );
}

test('snapshots and batches store what differs, and open and close spans', () =>
  withStore(async (store, read) => {
    await store({ rows: rows(`(1, 'a'), (2, 'a'), (3, 'a')`), history: true, clock: 1 });
    const second = await store({
      rows: rows(`(1, 'a'), (2, 'b'), (4, 'a')`),
      history: true,
      clock: 2,
    });
    expect(second.counts).toEqual({
      before: 3,
      after: 3,
      inserted: 1,
      updated: 1,
      deleted: 1,
      erased: 0,
    });
    const keys = 'from (values (1), (3)) as t(id)';
    const { saved, counts } = await store({
      rows: rows(`(3, 'c')`),
      keys,
      history: true,
      clock: 3,
    });
    expect(counts).toMatchObject({ inserted: 1, updated: 0, deleted: 1 });
    expect(saved.table.state).toMatchObject({ position: 3 });
    expect(await read(saved.table, 'id, plan')).toEqual(['2 b', '3 c', '4 a']);
    expect(
      await read(saved.history.table, 'id, plan, epoch_ms(valid_from), epoch_ms(valid_to)'),
    ).toEqual(['1 a 1 3', '2 a 1 2', '2 b 2', '3 a 1 2', '3 c 3', '4 a 2']);
  }));

test('a repeated key is refused', () =>
  withStore(async (store) => {
    await expect(store({ rows: rows(`(1, 'a'), (1, 'b')`) })).rejects.toThrow('2 rows have id = 1');
  }));

test('a change to a large table rewrites only the file that holds the row', () =>
  withStore(async (store) => {
    const { saved } = await store({
      rows: `select range as id, 'a' as plan from range(1200000)`,
      unique: true,
    });
    const { version } = await store({ rows: rows(`(5, 'b')`), keys: 'select 5 as id' });
    const kept = version.files.filter((file) => !version.added.includes(file));
    expect(saved.table.files.length).toBeGreaterThan(1);
    expect(kept.length).toBeGreaterThan(0);
    expect(version.added).toHaveLength(1);
  }));

test('an erased key stays out of later snapshots, of the history and of the rejects', () =>
  withStore(async (store, read, find) => {
    const rejects = {
      rows: `select null as _file, null as _row, null as line, 'id' as column_name, 'bad' as reason,
        unnest(['{"id":"x","plan":"secret"}', '{"id":"y","plan":"no secret"}']) as raw`,
    };
    await store({ rows: rows(`(1, 'secret'), (2, 'a')`), history: true, rejects });
    const snapshot = { rows: rows(`(1, 'b'), (2, 'a')`), history: true, rejects };
    await store(snapshot);
    const found = await find([{ column: 'plan', value: 'secret' }]);
    expect(found.sources).toMatchObject([{ rows: 1, history: 2, rejects: 1 }]);
    await found.erase();
    const { counts, saved } = await store(snapshot);
    expect(counts).toMatchObject({ before: 1, after: 1, inserted: 0, erased: 1 });
    expect(await read(saved.history.table, 'id, plan')).toEqual(['2 a']);
    expect(await read(saved.rejects.table, 'raw')).toEqual(['{"id":"y","plan":"no secret"}']);
  }));
