import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, realData } from '#testing/files';
import * as store from '../src/index.js';
import { countRows } from '../src/internal.js';
import { connect, logFile, rowsOf, sameRows } from './support.js';

const root = join(realData, 'delta');
const expected = realData ? JSON.parse(readFileSync(join(root, 'expected.json'), 'utf8')) : {};
const sorted = (rows) =>
  rows
    .map((row) =>
      JSON.stringify(Object.entries(row).sort(), (_, v) => (typeof v === 'bigint' ? Number(v) : v)),
    )
    .sort();

describe.skipIf(!realData)('tables that Spark and delta-rs wrote', () => {
  test('each has its expected rows at every version', async () => {
    const session = await connect();
    const names = readdirSync(root).filter((name) => existsSync(join(root, name, '_delta_log')));
    expect(names.length).toBeGreaterThan(10);
    for (const name of names) {
      const { rows_by_version: counts, latest_rows: latest } = expected[name];
      for (const [version, count] of Object.entries(counts)) {
        const past = await store.openTable(join(root, name), { version: Number(version) });
        expect(await sameRows(session, past), `${name} ${version}`).toHaveLength(count);
        expect(countRows(past.files) ?? count).toBe(count);
      }
      const table = await store.openTable(join(root, name));
      if (!latest) continue;
      // The expected partition values are as logged.
      const logged = [];
      for (const file of table.files)
        for (const row of await rowsOf({ ...table, files: [file] }))
          logged.push({ ...row, ...file.partition });
      expect(sorted(logged), name).toEqual(sorted(latest));
    }
  });

  test.each([
    ['data-reader-date-types-UTC', 1, { timestamp: '2020-01-01T08:09:10.000000Z' }],
    ['data-reader-timestamp_ntz', 9, { tsNtzPartition: '2021-11-18T02:30:00.123456' }],
    ['v2-checkpoint-parquet', 10, { id: 9n }],
  ])('%s has its rows in any zone', async (name, count, one) => {
    const session = await connect({ timezone: 'America/New_York' });
    const rows = await sameRows(
      session,
      await store.openTable(join(realData, 'delta-spark', name)),
    );
    expect(rows).toHaveLength(count);
    expect(rows).toContainEqual(expect.objectContaining(one));
  });

  test.each([
    ['delta-spark/v2-checkpoint-parquet', 3, 10],
    ['delta/dv-partitioned-with-checkpoint', 11, 35],
  ])('%s is read from its checkpoint alone', async (name, entries, count) => {
    const dir = folder();
    cpSync(join(realData, name), dir, { recursive: true });
    for (let version = 0; version < entries; version++) rmSync(logFile(dir, version));
    expect(await rowsOf(await store.openTable(dir))).toHaveLength(count);
  });

  test('partition values come out typed', async () => {
    const table = await store.openTable(join(root, 'data-reader-partition-values'));
    expect(
      await rowsOf(table, {
        where: { as_double: 1, as_timestamp: new Date('2021-09-08T11:11:11Z') },
      }),
    ).toMatchObject([
      {
        as_long: 1n,
        as_boolean: false,
        as_float: 1,
        as_string_lit_null: 'null',
        as_big_decimal: '1',
      },
    ]);
  });

  test.each(['basic-with-inserts-deletes-checkpoint', 'delta-0.8.0-special-partition'])(
    'we can append to %s, compact, checkpoint and vacuum it',
    async (name) => {
      const dir = folder();
      cpSync(join(root, name), dir, { recursive: true });
      const before = await store.openTable(dir);
      const rows = await rowsOf(before);
      await store.checkpoint((await store.compact(await store.append(before, rows))).table);
      expect((await store.vacuum(dir, { apply: true, keepMs: 0 })).files.length).toBeGreaterThan(3);
      expect(sorted(await rowsOf(await store.openTable(dir)))).toEqual(sorted([...rows, ...rows]));
    },
  );
});
