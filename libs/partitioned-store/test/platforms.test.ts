import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder } from '#testing/files';
import { replace, simulateWindows, systemError } from '#testing/platforms';
import { newDataPath } from '../src/table/data-file.js';
import { createOnce } from '../src/storage/durable.js';
import * as store from '../src/index.js';
import { portableGlob } from '../src/storage/platform.js';
import { dailyTable, logFile, numbers } from './support.js';

describe('on a simulated Windows', () => {
  test('a table is written, restored, vacuumed and dropped', async () => {
    const warehouse = folder();
    simulateWindows(warehouse);
    const first = await store.append(await dailyTable(join(warehouse, 'core/t')), [
      { day: 1, n: 1 },
    ]);
    const second = await store.overwrite(first, [{ day: 2, n: 2 }]);
    expect(await numbers(await store.openTable(first.dir))).toEqual([2]);
    await store.restore(second, { version: 1 });

    const { files } = await store.vacuum(first.dir, { keepMs: 0, apply: true });
    expect(files).toContain(second.files[0].path);
    expect(fs.readdirSync(first.dir).sort()).toEqual(['_delta_log', 'day=1']);

    const release = await store.publishRelease(warehouse, undefined, { tables: { 'core.t': 3 } });
    await store.dropTables(warehouse, ['core.t']);
    expect(await store.findTable(first.dir)).toBeUndefined();
    expect(await numbers(await store.openReleased(warehouse, release, 'core.t'))).toEqual([1]);
  });

  test('a commit stands though its temporary file cannot be removed', async () => {
    const root = folder();
    simulateWindows(root);
    replace(fs.promises, 'rm', () => (path) => Promise.reject(systemError('EBUSY', 'rm', path)));
    expect(await createOnce(join(root, 'entry'), 'first')).toBe(true);
    expect(await createOnce(join(root, 'entry'), 'second')).toBe(false);
    expect(fs.readFileSync(join(root, 'entry'), 'utf8')).toBe('first');
  });

  test('a table that another program keeps open is named, and can be dropped later', async () => {
    const warehouse = folder();
    const keptOpen = simulateWindows(warehouse);
    const { dir } = await dailyTable(join(warehouse, 'core/t'));
    keptOpen.add(logFile(dir, 0));
    await expect(store.dropTables(warehouse, ['core.t'])).rejects.toThrow(
      /core\/t.*\n.*Close any program/,
    );
    keptOpen.clear();
    await store.dropTables(warehouse, ['core.t']);
    expect(await store.findTable(dir)).toBeUndefined();
  });

  test.each([
    ['data\\*.csv', 'C:\\shop\\data', '*.csv'],
    ['**/*.csv', 'C:\\shop', '**/*.csv'],
    ['..\\logs\\{a,b}\\*.gz', 'C:\\logs', '{a,b}/*.gz'],
    ['D:\\Exports (old)\\20*\\*.csv', 'D:\\Exports (old)', '20*/*.csv'],
    ['\\\\nas\\share\\in\\*.csv', '\\\\nas\\share\\in', '*.csv'],
  ])('the glob %s starts from %s', (given, cwd, pattern) => {
    simulateWindows(folder());
    expect(portableGlob(given, 'C:\\shop')).toEqual({ cwd, pattern });
  });
});

test('a disk without hard links is named as the cause', async () => {
  replace(
    fs.promises,
    'link',
    () => (path) => Promise.reject(systemError('ENOTSUP', 'link', path)),
  );
  await expect(dailyTable()).rejects.toThrow('this disk does not allow hard links');
});

test('a disk that cannot flush folders takes commits, but a file must be flushed', async () => {
  let refuses = (stats: fs.Stats) => stats.isDirectory();
  replace(fs.promises, 'open', (open) => async (path, flags) => {
    const handle = await open(path, flags);
    if (refuses(await handle.stat()))
      handle.sync = () => Promise.reject(systemError('EINVAL', 'fsync', path));
    return handle;
  });
  const table = await store.append(await dailyTable(), [{ day: 1, n: 1 }]);
  expect(await numbers(table)).toEqual([1]);
  refuses = () => true;
  await expect(store.append(table, [{ day: 1, n: 2 }])).rejects.toThrow('cannot write this file');
});

test.each(['a:b*c?"<>|\\', 'ends.', 'ends ', `${'x'.repeat(118)}..more`, `${'x'.repeat(118)}.é`])(
  'the partition value %s gets a folder that Windows allows',
  (value) => {
    const [name] = newDataPath({ v: value }).split('/');
    expect(name).toMatch(/^v=[\w%.-]*\w$/);
  },
);

test.each(['day=1%5C', 'day=1./'])('a vacuum keeps a file that is logged under %s', async (as) => {
  const { dir } = await store.append(await dailyTable(), [{ day: 1, n: 1 }]);
  const [name] = fs.readdirSync(join(dir, 'day=1'));
  fs.utimesSync(join(dir, 'day=1', name), 0, 0);
  fs.writeFileSync(logFile(dir, 1), fs.readFileSync(logFile(dir, 1), 'utf8').replace('day=1/', as));
  expect((await store.vacuum(dir)).files).toEqual([]);
});
