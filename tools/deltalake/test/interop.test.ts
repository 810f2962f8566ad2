import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as store from '@mw/partitioned-store';
import { initProject, openProject } from '@mw/project';
import { generateAds } from '@mw/samples';
import { expect, test } from 'vitest';
import { everyType, everyValue, oddTexts } from '#testing/delta-rows';
import { folder } from '#testing/files';
import { expectSameRows, ours, python } from './support.js';

const filled = async (columns, partitionBy, rows) =>
  store.append(await store.createTable(folder(), { columns, partitionBy }), rows);

function removeEntriesBefore(dir: string, version: number) {
  for (const name of readdirSync(join(dir, '_delta_log')))
    if (parseInt(name, 10) < version) rmSync(join(dir, '_delta_log', name));
}

const samples = (partitionTexts = oddTexts) => {
  const keys = ['long', 'short', 'byte', 'flag', 'day', 'at', 'amount'];
  const local = [
    { name: 't', type: 'timestamp_ntz' },
    { name: 'p', type: 'timestamp_ntz' },
  ];
  const texts = [
    { name: 'p', type: 'string' },
    { name: 'n', type: 'long' },
  ];
  return Promise.all([
    filled(everyType, [], everyValue),
    filled(everyType, keys, everyValue),
    filled(
      texts,
      ['p'],
      partitionTexts.map((p, n) => ({ p, n })),
    ),
    filled(
      local,
      ['p'],
      [{ t: '2026-03-01T02:30:00.000001', p: '2026-03-01T02:30:00.123456' }, {}],
    ),
  ]);
};

test("deltalake reads every type and odd partition value, at each step of a table's life", async () => {
  const [versions, trimmed] = [[], []];
  for (const first of await samples()) {
    const doubled = await store.append(first, store.scan(first));
    const { table: compacted, filesRemoved } = await store.compact(doubled);
    expect(filesRemoved).toBeGreaterThan(1);
    const wider = await store.addColumns(compacted, [{ name: 'later', type: 'string' }]);
    const restored = await store.restore(wider, { version: 1 });
    versions.push(first, doubled, compacted, wider, restored);
    await store.checkpoint(restored);
    trimmed.push(await store.append(restored, store.scan(first)));
  }
  await expectSameRows(versions);
  for (const { dir, version } of trimmed) removeEntriesBefore(dir, version - 1);
  await expectSameRows(trimmed);
});

test('we read what it appends, compacts and checkpoints, and it honours our removals', async () => {
  // Its compaction merges the NULL partition with this one, in tables of its own too.
  const tables = await samples(oddTexts.filter((text) => text !== '__HIVE_DEFAULT_PARTITION__'));
  // It always appends the rows of our version: from its own files, it reads some empty lists as NULL.
  const steps = [
    { action: 'append', version: 1 },
    { action: 'compact' },
    { action: 'append', version: 1 },
    { action: 'checkpoint' },
  ];
  await python(...tables.flatMap(({ dir }) => steps.map((step) => ({ ...step, dir }))));
  const emptied = [];
  for (const before of tables) {
    removeEntriesBefore(before.dir, 4);
    const [after, rows] = [await store.openTable(before.dir), await ours(before)];
    expect(await ours(after)).toEqual([...rows, ...rows, ...rows].sort());
    emptied.push(await store.overwrite(after, store.scan(before)));
  }
  await expectSameRows(emptied);
});

test('it reads and writes a table whose log a vacuum has cleaned, before and after its own deletes', async () => {
  const columns = [
    { name: 'city', type: 'string' },
    { name: 'n', type: 'long' },
  ];
  const rows = (city, ...numbers) => numbers.map((n) => ({ city, n }));
  const kept = [];
  const dirs = [];
  for (const partitionBy of [['city'], []]) {
    const first = await filled(columns, partitionBy, rows('Oslo', 1));
    const oldest = await store.overwrite(first, rows('Rome', 2, 987654321));
    kept.push(oldest, await store.append(oldest, rows('Bern', 3)));
    dirs.push(first.dir);
    await store.vacuum(first.dir, { apply: true, keepMs: 0, keepFrom: oldest.version });
  }
  const inEach = (...steps) =>
    python(...dirs.flatMap((dir) => steps.map((step) => ({ ...step, dir }))));
  await expectSameRows(kept);
  const answers = await inEach(
    { action: 'history' },
    { action: 'delete', predicate: 'n = 987654321' },
  );
  expect(answers).toEqual([[3, 2], 1, [3, 2], 1]);

  for (const dir of dirs) {
    await store.vacuum(dir, { apply: true, keepMs: 0 });
    const entry = join(dir, '_delta_log', `${'4'.padStart(20, '0')}.json`);
    expect(readFileSync(entry, 'utf8')).not.toMatch('987654321');
  }
  await inEach({ action: 'append' }, { action: 'checkpoint' });
  const tables = await Promise.all(dirs.map((dir) => store.openTable(dir)));
  for (const table of tables) expect(await ours(table)).toHaveLength(4);
  await expectSameRows(tables);
});

test('it prunes by our statistics, and we by its own, without losing a row', async () => {
  const table = await filled(everyType, [], everyValue.slice(0, 1));
  const { long, price, wide, at, text } = everyValue[0];
  const filters = [
    ['id', '=', 1],
    ['text', '=', text],
    ['double', '>=', 0.1 + 0.2],
    ['float', '<=', 1.5],
  ];
  const answers = await python(
    ...filters.map((each) => ({ action: 'read', dir: table.dir, filters: [each] })),
    { action: 'append', dir: table.dir },
  );
  expect(answers.map((rows) => rows?.length)).toEqual([1, 1, 1, 1, undefined]);
  expect(
    await ours(await store.openTable(table.dir), { long, price, wide, at, text }),
  ).toHaveLength(2);
});

test('it reads each table of the ads warehouse', async () => {
  const dir = folder();
  await initProject(dir, { template: 'ads' });
  await generateAds({ output: join(dir, 'data'), days: 3, impressions: 1500 });
  const project = await openProject(dir);
  expect((await project.build()).ok).toBe(true);
  const names = (await project.tables()).map(({ name }) => name);
  expect(names.length).toBeGreaterThan(25);
  await expectSameRows(
    await Promise.all(
      names.map((name) => store.openTable(store.tableDir(project.warehouse, name))),
    ),
  );
});
