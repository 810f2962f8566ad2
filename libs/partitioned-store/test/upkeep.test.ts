import { cpSync, existsSync, readdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { everyType, everyValue } from '#testing/delta-rows';
import { contents, folder, write } from '#testing/files';
import * as store from '../src/index.js';
import { thisWriter } from '../src/internal.js';
import { dailyTable, inProcess, logFile, numbers, rowsOf, storages } from './support.js';

const DAY_MS = 864e5;

const dataFiles = ({ files }) => files.filter((path) => !path.includes('_delta_log'));

function daysAgo(days: number) {
  vi.useRealTimers();
  vi.setSystemTime(Date.now() - days * DAY_MS);
  onTestFinished(() => vi.useRealTimers());
}

/** Versions 1 to 4 hold the numbers 1 to 4, and are 20, 10, 3 and 0 days old. */
async function aged(dir = folder()) {
  daysAgo(30);
  const versions = [await dailyTable(dir)];
  for (const days of [20, 10, 3, 0]) {
    daysAgo(days);
    versions.push(
      await store.overwrite(versions.at(-1), [{ day: versions.length, n: versions.length }]),
    );
  }
  vi.useRealTimers();
  return versions;
}

test.each(storages)(
  'compaction in $kind keeps every value and its order, and leaves large files alone',
  async ({ make, other }) => {
    let table = await store.createTable(make(), { columns: everyType });
    for (const row of everyValue) table = await store.append(table, [row]);
    expect(await store.compact(table, { targetBytes: 100 })).toMatchObject({ filesRemoved: 0 });
    const compacted = await store.compact(await store.openTable(other(table.storage)));
    expect(compacted).toMatchObject({ filesRemoved: 4, filesAdded: 1 });
    expect(await rowsOf(await store.openTable(table.storage))).toEqual(everyValue);
    expect((await store.compact(compacted.table)).table.version).toBe(5);
  },
);

describe('vacuum', () => {
  test('previews, keeps what was current within a week, and spares other files', async () => {
    const [, first, second, , last] = await aged();
    const { dir } = last;
    write(dir, {
      'notes.txt': '',
      '_other/a.parquet': '',
      'inner/_delta_log/x': '',
      'inner/a.parquet': '',
    });
    for (const name of ['notes.txt', '_other/a.parquet', 'inner/a.parquet'])
      utimesSync(join(dir, name), 0, 0);
    const before = contents(dir);
    const entries = [0, 1].map((version) => logFile('', version));
    const files = [first.files[0].path, ...entries];
    const bytes = files.reduce((sum, path) => sum + statSync(join(dir, path)).size, 0);
    const expired = { files, bytes };
    expect(await store.vacuum(dir)).toEqual(expired);
    expect(await store.vacuum(dir, { keepFrom: 0 })).toEqual({ files: [], bytes: 0 });
    expect(contents(dir)).toEqual(before);

    expect(await store.vacuum(dir, { apply: true })).toEqual(expired);
    expect(existsSync(join(dir, 'day=1'))).toBe(false);
    expect(await numbers(second)).toEqual([2]);
    await expect(store.restore(last, { version: 1 })).rejects.toThrow(
      'a vacuum may have removed it',
    );
    expect(dataFiles(await store.vacuum(dir, { apply: true, keepMs: 0 }))).toHaveLength(2);
    expect(await numbers(await store.openTable(dir))).toEqual([4]);
  });

  test.each(['s', 's/', 'link'])('through %s, live, staged and open rows survive', async (name) => {
    const root = folder();
    const [, , , open, last] = await aged(join(root, 's'));
    symlinkSync(join(root, 's'), join(root, 'link'));
    const staged = await store.stageRows(last, [{ day: 5, n: 5 }]);
    const reader = store.scan(open);

    expect(dataFiles(await store.vacuum(`${root}/${name}`, { apply: true }))).toHaveLength(1);
    expect((await reader.next()).value).toEqual({ day: 3, n: 3 });
    await reader.return(undefined);
    await store.vacuum(`${root}/${name}`, { apply: true, keepMs: 0 });
    expect(await numbers(await store.append(last, staged))).toEqual([4, 5]);
  });

  test('clears at once what an ended process left, and after a week what any did', async () => {
    const table = await dailyTable();
    const orphan =
      await inProcess(`const table = await store.openTable(${JSON.stringify(table.dir)});
      await store.append(table, [{ day: 1, n: 1 }]);
      console.log((await store.stageRows(table, [{ day: 1, n: 2 }])).files[0].path);`);
    write(table.dir, { 'old.parquet': '', 'young.parquet': '' });
    utimesSync(join(table.dir, 'old.parquet'), 0, 0);
    expect((await store.vacuum(table.dir, { apply: true })).files.toSorted()).toEqual([
      orphan,
      'old.parquet',
    ]);
    expect(await numbers(await store.openTable(table.dir))).toEqual([1]);
  });

  test('spares a file that the log names by a roundabout path', async () => {
    const root = folder();
    const table = await dailyTable();
    symlinkSync(table.dir, join(root, 'link'));
    const [file] = (await store.stageRows(table, [{ day: 1, n: 1 }])).files;
    utimesSync(join(table.dir, file.path), 0, 0);
    const after = await store.commit(table, {
      shape: table,
      add: [{ ...file, path: join(root, 'link', file.path) }],
    });
    await store.vacuum(table.dir, { apply: true, keepMs: 0 });
    expect(await numbers(after)).toEqual([1]);
  });

  test('spares what a restore brings back while it runs', async () => {
    const last = (await aged()).at(-1);
    const spare = async () => (await store.restore(last, { version: 1 })) && [];
    await store.vacuum(last.dir, { apply: true, spare });
    expect(await numbers(await store.openTable(last.dir))).toEqual([1]);
  });

  test('removes the state and checkpoints of expired versions', async () => {
    let table = await dailyTable();
    for (const n of [1, 2, 3]) {
      table = await store.commitWithState(table, { shape: table }, { digests: {}, n });
      await store.checkpoint(table);
    }
    await store.vacuum(table.dir, { apply: true, keepMs: 0, keepFrom: 2 });
    expect(readdirSync(join(table.dir, '_mw'))).toEqual(['2.json', '3.json']);
    expect([1, 2, 3].map((n) => existsSync(logFile(table.dir, n, 'checkpoint.parquet')))).toEqual([
      false,
      true,
      true,
    ]);
    expect(store.readState(await store.restore(table, { version: 2 }))).toMatchObject({ n: 2 });
  });

  test('clears the work folder and unfinished files of an ended process', async () => {
    const { dir } = await dailyTable();
    const name = `x-${await inProcess('console.log(internal.thisWriter())')}`;
    const left = [`_delta_log/.${name}.tmp`, `_staging-${name}`];
    const running = `_staging-x-${thisWriter()}`;
    write(dir, { [left[0]]: 'a', [`${left[1]}/day=1/a.parquet`]: 'bc', [`${running}/a`]: '' });
    expect(await store.vacuum(dir, { apply: true })).toEqual({ files: left, bytes: 3 });
    expect(readdirSync(dir)).toEqual(['_delta_log', running]);
  });

  test('of a warehouse keeps what the newest release names, however old', async () => {
    const warehouse = folder();
    const [, first] = await aged(store.tableDir(warehouse, 'a.b'));
    cpSync(first.dir, store.tableDir(warehouse, 'a.c'), { recursive: true });
    daysAgo(15);
    await store.publishRelease(warehouse, undefined, { tables: { 'a.b': 1, 'a.c': 4 } });
    vi.useRealTimers();
    const removed = await store.vacuumWarehouse(warehouse, { apply: true, keepMs: 0 });
    expect(removed.map((each) => [each.table, dataFiles(each).length])).toEqual([
      ['a.b', 0],
      ['a.c', 3],
    ]);
    expect(await numbers(first)).toEqual([1]);
  });
});
