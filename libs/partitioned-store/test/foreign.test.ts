import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, realData } from '#testing/files';
import { stage } from '../src/duckdb/index.js';
import * as store from '../src/index.js';
import { connect, rowsOf } from './support.js';

const root = join(realData, 'delta');
const expected = realData ? JSON.parse(readFileSync(join(root, 'expected.json'), 'utf8')) : {};
const sorted = (rows) =>
  rows
    .map((row) =>
      JSON.stringify(Object.entries(row).sort(), (_, v) => (typeof v === 'bigint' ? Number(v) : v)),
    )
    .sort();

describe.skipIf(!realData)('tables that Spark and delta-rs wrote', () => {
  test('each has its expected rows at every version, or is refused by its feature', async () => {
    const refused = {
      'dv-partitioned-with-checkpoint': 'deletionVectors',
      table_with_column_mapping: 'columnMapping',
    };
    const session = await connect();
    const names = readdirSync(root).filter((name) => existsSync(join(root, name, '_delta_log')));
    expect(names.length).toBeGreaterThan(10);
    for (const name of names) {
      const { rows_by_version: counts, latest_rows: latest } = expected[name];
      for (const [version, count] of Object.entries(counts)) {
        const opening = store.openTable(join(root, name), { version: Number(version) });
        if (name in refused) await expect(opening).rejects.toThrow(`uses ${refused[name]}`);
        else expect(await rowsOf(await opening), `${name} ${version}`).toHaveLength(count);
      }
      if (name in refused) continue;
      const table = await store.openTable(join(root, name));
      // The expected partition values are as logged.
      const logged = [];
      for (const file of table.files)
        for (const row of await rowsOf({ ...table, files: [file] }))
          logged.push({ ...row, ...file.partition });
      expect(sorted(logged), name).toEqual(sorted(latest));
      await session.expose('t', table);
      const duckdbs = await rowsOf(await stage(session, 'from t', { dir: folder() }));
      expect(sorted(duckdbs), name).toEqual(sorted(await rowsOf(table)));
    }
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
