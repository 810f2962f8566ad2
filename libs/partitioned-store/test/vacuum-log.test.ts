import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folder, write } from '#testing/files';
import * as store from '../src/index.js';
import { readParquet } from '../src/parquet/index.js';
import { columnsOf, dailyTable, logFile, numbers, storages, storedPaths } from './support.js';

const everything = { apply: true, keepMs: 0 };
const row = (n: number) => [{ day: n, n }];
const numbersAt = async (storage, version?) => numbers(await store.openTable(storage, { version }));
const entriesOf = async (storage) =>
  (await storedPaths(storage, '_delta_log'))
    .filter((name) => name.endsWith('.json'))
    .map((name) => parseInt(name, 10));

/** All that the log holds, with its checkpoints decoded. */
async function logText(storage) {
  let text = '';
  for (const name of await storedPaths(storage, '_delta_log')) {
    const path = `_delta_log/${name}`;
    if (!name.endsWith('.parquet')) {
      text += String(await storage.read(path));
      continue;
    }
    await storage.download([path]);
    for await (const { columns } of readParquet(join(storage.folder, path)))
      text += inspect(columns, { depth: null });
  }
  return text;
}

/** Ann's row is removed by version 3. Versions 2, 3 and 4 have checkpoints. */
async function people(storage, partitionBy = ['city']) {
  const columns = columnsOf({ city: 'string', name: 'string', n: 'integer' });
  const person = (city, name, n) => [{ city, name, n }];
  let table = await store.createTable(storage, { columns, partitionBy });
  table = await store.append(table, person('Oslo', 'Ann', 1));
  for (const [n, name] of [
    [2, 'Bob'],
    [3, 'Cy'],
    [4, 'Di'],
  ]) {
    table = await store[n === 3 ? 'overwrite' : 'append'](table, person('Rome', name, n));
    await store.checkpoint(table);
  }
  return table;
}

describe.each(storages)('a vacuum in $kind', ({ make, other }) => {
  test.each([[['city']], [[]]])(
    'leaves no removed value in the log (partitions: %j)',
    async (by) => {
      const { storage } = await people(make(), by);
      const before = await store.history(storage);
      expect(await logText(storage)).toMatch(/Oslo.*Ann/s);
      const options = { keepMs: 0, keepFrom: 3 };
      const preview = await store.vacuum(storage, options);
      expect(await store.vacuum(storage, { ...options, apply: true })).toEqual(preview);

      const reader = other(storage);
      expect(await logText(reader)).not.toMatch(/Oslo|Ann|Bob/);
      expect(await entriesOf(reader)).toEqual([3, 4]);
      expect(await store.history(reader)).toEqual(before.slice(0, 2));
      expect([await numbersAt(reader, 3), await numbersAt(reader)]).toEqual([[3], [3, 4]]);
      expect((await store.openTable(reader, { time: new Date() })).version).toBe(4);
      await expect(numbersAt(reader, 2)).rejects.toMatchObject({ code: 'NO_VERSION' });
      expect((await store.vacuum(storage, options)).files).toEqual([]);
    },
  );

  test("takes another writer's statistics and conditions out of the oldest entry", async () => {
    const { storage, files } = await store.append(await dailyTable(make()), row(1));
    const actions = [
      { commitInfo: { operation: 'DELETE', operationParameters: { predicate: 'n = 4711' } } },
      { remove: { path: files[0].path, dataChange: true } },
      { remove: { path: 'a.parquet', dataChange: true, stats: '{"minValues":{"n":4711}}' } },
    ];
    await storage.put(logFile('', 2), actions.map((each) => JSON.stringify(each)).join('\n'));
    vi.setSystemTime(Date.now() + 1000);
    onTestFinished(() => vi.useRealTimers());
    await store.vacuum(storage, everything);
    expect(await logText(storage)).not.toMatch(/= 4711|:4711|day=1/);
    expect(await store.history(storage)).toMatchObject([{ operation: 'DELETE', filesRemoved: 2 }]);
  });

  test('lets a write from a removed version follow, unless it clashes', async () => {
    const old = await store.append(await dailyTable(make()), row(1));
    await store.replacePartitions(old, { day: 1 }, [{ day: 1, n: 2 }]);
    await store.vacuum(old.storage, everything);
    await expect(store.replacePartitions(old, { day: 1 }, [])).rejects.toThrow('removed day=1');
    expect(await numbers(await store.append(old, row(3)))).toEqual([2, 3]);
    expect(await entriesOf(old.storage)).toEqual([2, 3]);
  });

  test.each([
    ['delta.logRetentionDuration', 'interval 30 days'],
    ['delta.enableExpiredLogCleanup', 'false'],
  ])('by default keeps the entries that %s asks for', async (key, value) => {
    const { storage, metadata } = await store.append(await dailyTable(make()), row(1));
    const metaData = { ...metadata, configuration: { [key]: value } };
    await storage.put(logFile('', 2), JSON.stringify({ metaData }));
    await store.overwrite(await store.openTable(storage), row(2));
    vi.setSystemTime(Date.now() + 10 * 864e5);
    onTestFinished(() => vi.useRealTimers());
    expect((await store.vacuum(storage, { apply: true })).files).toHaveLength(1);
    expect(await entriesOf(storage)).toEqual([0, 1, 2, 3]);
    await store.vacuum(storage, everything);
    expect(await entriesOf(storage)).toEqual([3]);
  });

  test('removes a spared file later, though the entry that removed it has gone', async () => {
    const first = await store.append(await dailyTable(make()), row(1));
    await store.append(await store.overwrite(first, row(2)), row(3));
    const paths = [first.files[0].path];
    await store.vacuum(first.storage, { ...everything, spare: async () => paths });
    expect((await store.vacuum(first.storage, everything)).files).toEqual(paths);
    expect(await logText(first.storage)).not.toMatch('day=1');
  });

  test.each([true, false])('takes retired files from data folders (log: %s)', async (hasLog) => {
    const storage = make();
    const names = ['logged', 'retired', 'spared', 'unknown'].map((name) => `_data/${name}.parquet`);
    const others = ['_mw/versions/1.json', '_other/a.parquet'];
    const paths = [...names, ...others];
    write(storage.folder, Object.fromEntries(paths.map((path) => [path, 'x'])));
    await storage.upload(paths);
    const shape = { columns: columnsOf({ n: 'integer' }), partitionBy: [] };
    if (hasLog) {
      await store.commit(storage, { shape, add: [{ path: names[0], size: 1, partition: {} }] });
      expect((await store.vacuum(storage, { ...everything, retired: paths })).files).toEqual([]);
    } else await expect(store.vacuum(storage)).rejects.toMatchObject({ code: 'NO_TABLE' });

    const { files } = await store.vacuum(storage, {
      ...everything,
      dataFolders: ['_data'],
      retired: [...names.slice(0, 3), ...others],
      spare: async () => [names[2]],
    });
    expect(files.toSorted()).toEqual(names.slice(hasLog ? 1 : 0, 2));
    expect(await storedPaths(storage, '_data')).toHaveLength(4 - files.length);
  });
});

/** Another client of a storage. Its first call that matches waits for `meanwhile`. */
function pausedAt(storage, call: Partial<store.StorageCall>, meanwhile: () => Promise<unknown>) {
  let paused = false;
  const onCall = async (made) => {
    if (paused || Object.entries(call).some(([key, value]) => made[key] !== value)) return;
    paused = true;
    await meanwhile();
  };
  return storage.withFolder(folder(), { onCall });
}

describe('a vacuum beside others', () => {
  const beforePut = { method: 'putIfAbsent', when: 'before' } as const;

  async function twoVersions() {
    const storage = new store.MemoryStorage(folder());
    await store.append(await dailyTable(storage), row(1));
    return storage;
  }

  async function appendAndVacuum(storage, ...values: number[]) {
    for (const n of values) await store.append(await store.openTable(storage), row(n));
    await store.vacuum(storage, everything);
  }

  test.each([[[2, 3]], [[2, 3, 4]]])(
    'a slow append lands after %j, not in the gap',
    async (values) => {
      const storage = await twoVersions();
      const slow = pausedAt(storage, beforePut, () => appendAndVacuum(storage, ...values));
      const { version } = await store.append(await store.openTable(slow), row(9));
      expect(version).toBe(values.length + 2);
      expect(await entriesOf(storage)).toEqual([version - 1, version]);
      expect(await numbersAt(storage)).toEqual([1, ...values, 9]);
    },
  );

  test('a slow overwrite or creation is a conflict, and leaves nothing', async () => {
    const storage = await twoVersions();
    const slow = pausedAt(storage, beforePut, () => appendAndVacuum(storage, 2, 3));
    const conflict = { code: 'CONFLICT' };
    await expect(store.overwrite(await store.openTable(slow), row(9))).rejects.toMatchObject(
      conflict,
    );
    expect([await entriesOf(storage), await storage.list('day=9')]).toEqual([[3], []]);

    const empty = new store.MemoryStorage(folder());
    const late = pausedAt(empty, beforePut, async () => {
      await dailyTable(empty);
      await appendAndVacuum(empty, 1);
    });
    await expect(dailyTable(late)).rejects.toMatchObject(conflict);
    expect(await entriesOf(empty)).toEqual([1]);
  });

  test('a commit that vacuums took in before its writer heard back lands once', async () => {
    const storage = await twoVersions();
    const slow = pausedAt(storage, { ...beforePut, when: 'after' }, async () => {
      await appendAndVacuum(storage, 2);
      await appendAndVacuum(storage, 3);
    });
    expect((await store.append(await store.openTable(slow), row(9))).version).toBe(2);
    expect(await numbersAt(storage)).toEqual([1, 2, 3, 9]);
  });

  test('what a slow writer leaves if it dies is never read, and is removed', async () => {
    const storage = await twoVersions();
    const onCall = async ({ method, when }) => {
      if (method !== 'putIfAbsent') return;
      if (when === 'after') throw new Error('killed');
      await appendAndVacuum(storage, 2, 3);
    };
    const slow = await store.openTable(storage.withFolder(folder(), { onCall }));
    await expect(store.append(slow, row(9))).rejects.toThrow('killed');
    expect(await entriesOf(storage)).toEqual([2, 3]);
    expect(await store.history(storage)).toMatchObject([{ version: 3 }]);
    const base = { ...slow, dir: storage.folder, storage };
    expect(await numbers(await store.append(base, row(4)))).toEqual([1, 2, 3, 4]);
    await store.vacuum(storage, everything);
    expect(await entriesOf(storage)).toEqual([4]);
  });

  test('a record that outlived its log does not stop a new table', async () => {
    const storage = await twoVersions();
    await appendAndVacuum(storage, 2);
    const log = (await storage.list('_delta_log')).map((name) => `_delta_log/${name}`);
    await storage.delete(log);
    expect(await storage.list('_delta_log')).toEqual(['_mw_cleanups']);
    await store.append(await dailyTable(storage), row(5));
    expect(await numbersAt(storage)).toEqual([5]);
  });

  test('a reader that listed the log first starts again', async () => {
    const storage = await twoVersions();
    const slow = pausedAt(storage, { method: 'read' }, () => appendAndVacuum(storage, 2));
    expect(await numbersAt(slow)).toEqual([1, 2]);
  });

  test('one that stops at any write leaves the table whole, and the next finishes', async () => {
    const options = { ...everything, keepFrom: 3 };
    let failAt = 0;
    for (let stopped = true; stopped; failAt++) {
      const storage = new store.MemoryStorage(folder());
      await people(storage);
      let writes = 0;
      const onCall = ({ method, when }) => {
        if (when === 'after' && /^(put|delete)/.test(method) && writes++ === failAt)
          throw new Error('killed');
      };
      const failing = store.vacuum(storage.withFolder(folder(), { onCall }), options);
      stopped = await failing.then(
        () => false,
        ({ message }) => message === 'killed',
      );
      const reader = storage.withFolder(folder());
      expect([await numbersAt(reader, 3), await numbersAt(reader)]).toEqual([[3], [3, 4]]);
      await store.vacuum(storage, options);
      expect(await logText(storage.withFolder(folder()))).not.toMatch(/Oslo|Ann|Bob/);
    }
    expect(failAt).toBeGreaterThan(10);
  });
});
