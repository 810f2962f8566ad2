import { renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { contents, folder, write } from '#testing/files';
import { fixture } from '#testing/fixtures';
import { openProject } from '../src/index.js';
import { builtShop, checked, config, numbers, orders, SHOP } from './shop.js';

/** The newest entry, with each of its tables under its name. */
async function newest(project) {
  const [entry] = await project.log({ limit: 1 });
  return { ...entry, ...Object.fromEntries(entry.tables.map((table) => [table.name, table])) };
}

const namesIn = ({ tables }) => tables.map(({ name }) => name).sort();

test('a late file is named, with what it changed and how', async () => {
  const { project, add } = await builtShop();
  add({ 'data/orders/late.csv': 'dt,item,n\n2026-02-01,x,4\n' });
  await project.build();
  const entry = await newest(project);
  expect(namesIn(entry)).toEqual(['core.orders', 'marts.total', 'raw.orders']);
  expect(entry).toMatchObject({
    release: 2,
    command: 'build',
    'raw.orders': {
      status: 'changed',
      causes: ['1 file is new'],
      files: [{ path: 'data/orders/late.csv', event: 'new', rows: 1 }],
      rowsBefore: 2,
      rows: 3,
      ms: expect.any(Number),
    },
    'core.orders': {
      causes: ['raw.orders changed'],
      partitions: ['2026-02-01'],
      update: { by: 'partitions', text: '1 partition' },
      checks: [{ name: 'n is not null', severity: 'error', violations: 0 }],
      ms: expect.any(Number),
    },
  });
  expect(entry.tables.some((table) => table.pending ?? table.definition)).toBe(false);
});

test('edited SQL, a new check and a new declaration are each named', async () => {
  const { project, add } = await builtShop();
  add({
    'models/marts/total.sql': SHOP['models/marts/total.sql'].replace('sum(n)', 'max(n)'),
    'models/core/orders.sql': SHOP['models/core/orders.sql'].replace(
      'not_null: n',
      '{ expect: n > 1, severity: warn }',
    ),
    'mw.yaml': config(numbers('other')).replace('{"n":"integer"}', '{"n":"text"}'),
  });
  await project.build();
  expect(await newest(project)).toMatchObject({
    'marts.total': {
      causes: [expect.stringMatching('its SQL')],
      definition: { file: 'models/marts/total.sql' },
    },
    'core.orders': {
      status: 'unchanged',
      causes: [expect.stringMatching('a check is new')],
      checks: [{ name: 'n > 1', severity: 'warn', violations: 1 }],
    },
    'raw.other': { status: 'changed', causes: ['its declaration changed'] },
  });
});

test('a late file, a changed macro and a changed variable are each named, and the diff shows what moved', async () => {
  const root = folder({
    'mw.yaml': `vars: { least: '\${LEAST}' }
sources:
  raw.t: { files: data, columns: { id: integer, n: integer }, checks: [not_null: n] }`,
    'macros/net.sql': 'create macro net(n) as n - 1',
    'models/m/net.sql': '/*--- grain: id ---*/ select id, net(n) as n from raw.t',
    'models/m/large.sql': 'select id from raw.t where n >= $least::int',
    'data/a.csv': 'id,n\n1,10\n2,20\n',
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('LEAST', '15');
  const project = await openProject(root);
  await project.build();
  write(root, {
    'data/late.csv': 'id,n\n3,30\n',
    'macros/net.sql': 'create macro net(n) as n - 2',
  });
  vi.stubEnv('LEAST', '-987654321');
  await project.build();

  const entry = await newest(project);
  expect(entry).toMatchObject({
    'raw.t': {
      files: [{ path: 'data/late.csv', event: 'new' }],
      checks: [{ name: 'n is not null', violations: 0 }],
    },
    'm.net': { causes: ['the macro net changed', 'raw.t changed'] },
    'm.large': { causes: ['the variable least changed', 'raw.t changed'] },
  });
  expect(JSON.stringify(entry)).not.toMatch('987654321');
  expect((await project.diff({ since: 1 })).tables).toMatchObject([
    { name: 'm.large', added: 2, removed: 0, changed: 0 },
    { name: 'm.net', added: 1, changed: 2, columns: [{ name: 'n', sum: { change: '26' } }] },
    { name: 'raw.t', added: 1, removed: 0 },
  ]);
});

test('a build that changes nothing adds nothing, even a full one', async () => {
  const { project } = await builtShop();
  await project.build();
  await project.build({ full: true, select: ['core.*', 'marts.*'] });
  expect(await project.log()).toHaveLength(1);
});

test('work that a failure held back is logged when it fails, and when it is published', async () => {
  const { project, add } = await builtShop();
  add({ 'data/orders/bad.csv': orders(-1) });
  await project.build();
  expect(await newest(project)).toMatchObject({
    held: { 'raw.orders': 'marts.total' },
    'raw.orders': { status: 'held', files: [{ path: 'data/orders/bad.csv' }] },
    'marts.total': {
      status: 'failed',
      error: { code: 'CHECK_FAILED', problem: 'check failed: least > 0 (1 row)' },
      checks: [{ violations: 1 }],
    },
  });

  add({ 'models/marts/total.sql': SHOP['models/marts/total.sql'].replace('> 0', '> -5') });
  await project.build();
  expect(await newest(project)).toMatchObject({
    'raw.orders': { status: 'changed', pending: true, files: [{ path: 'data/orders/bad.csv' }] },
    'core.orders': { pending: true, causes: ['raw.orders changed'], update: { by: 'partitions' } },
    'marts.total': {
      causes: ['core.orders changed', expect.stringMatching('a check is new')],
      checks: [{ name: 'least > -5', violations: 0 }],
    },
  });

  add({ 'models/marts/total.sql': checked('', 'select count(*) as n from core.orders') });
  await project.build();
  expect((await newest(project))['marts.total'].causes).toEqual([expect.stringMatching('its SQL')]);
});

test('work of a build that was stopped is logged by the next', async () => {
  const { project, add } = await builtShop();
  add({ 'data/orders/b.csv': orders(4) });
  const stop = new AbortController();
  const onProgress = ({ result }) => result?.name === 'core.orders' && stop.abort();
  await expect(project.build({ signal: stop.signal, onProgress })).rejects.toThrow();
  await project.build();
  expect(await newest(project)).toMatchObject({
    release: 2,
    'raw.orders': { pending: true, files: [{ path: 'data/orders/b.csv' }] },
    'core.orders': { pending: true, causes: ['raw.orders changed'] },
  });
});

test('a branch is compared with the newest release, and its take-over is logged', async () => {
  const { project, add } = await builtShop();
  add({ 'models/marts/total.sql': SHOP['models/marts/total.sql'].replace('sum(n)', 'max(n)') });
  await project.build({ branch: 'edit' });
  const tables = [
    { name: 'marts.total', added: 1, removed: 1, columns: [{ sum: { change: '-1' } }] },
  ];
  expect(await project.diff({ branch: 'edit' })).toMatchObject({
    tables,
    after: { branch: 'edit', behind: false },
  });
  await expect(project.diff({ branch: 'edits' })).rejects.toThrow('Did you mean edit');
  expect(await project.log()).toHaveLength(1);

  await project.build();
  const logged = (await newest(project))['marts.total'];
  expect(logged).toMatchObject({ takenFrom: 'edit', causes: [expect.stringMatching('its SQL')] });
  expect(logged.update ?? logged.pending).toBeUndefined();
  expect(await project.diff({ since: 1 })).toMatchObject({ tables });
  expect(await project.diff({ branch: 'edit' })).toMatchObject({
    tables: [],
    after: { behind: true },
  });
});

test("a keyed source's rows are matched by its key, and a new check of it is logged", async () => {
  const yaml = (more = '') =>
    `sources:\n  raw.t: { files: data, key: [id], columns: { id: integer, n: integer }${more} }`;
  const root = folder({ 'mw.yaml': yaml(), 'data/1.csv': 'id,n\n1,10\n2,20\n' });
  const project = await openProject(root);
  await project.build();
  write(root, { 'data/2.csv': 'id,n\n2,25\n' });
  await project.build();
  expect((await newest(project))['raw.t'].files).toMatchObject([{ path: 'data/2.csv' }]);
  expect((await project.diff({ since: 1 })).tables).toMatchObject([
    { name: 'raw.t', added: 0, removed: 0, changed: 1, key: ['id'] },
  ]);

  write(root, { 'mw.yaml': yaml(', checks: [{ expect: n < 25, severity: warn }]') });
  await project.build();
  expect((await newest(project))['raw.t']).toMatchObject({
    status: 'unchanged',
    checks: [{ name: 'n < 25', severity: 'warn', violations: 1 }],
  });
});

test('files that change, move and are forgotten', async () => {
  const { root, project, add } = await builtShop({
    'data/other/b.csv': 'n\n8\n',
    'data/other/c.csv': 'n\n9\n',
  });
  add({ 'data/other/a.csv': 'n\n7\n1\n' });
  renameSync(join(root, 'data/other/b.csv'), join(root, 'data/other/b (1).csv'));
  rmSync(join(root, 'data/other/c.csv'));
  await project.forget(['data/other/c.csv']);
  await project.build();
  expect((await newest(project))['raw.other'].files).toEqual([
    { path: 'data/other/c.csv', event: 'forgotten', rows: 0, rowsBefore: 1 },
    { path: 'data/other/a.csv', event: 'changed', rows: 2, rowsBefore: 1 },
    { path: 'data/other/b (1).csv', event: 'renamed', rows: 1 },
  ]);
});

test("restore, compact and drop, and one table's part of the log", async () => {
  const { project, add } = await builtShop();
  add({ 'data/other/b.csv': 'n\n8\n' });
  await project.build();
  await project.compact({ tables: ['raw.other'] });
  await project.restore('raw.other', { version: 0 });
  await project.drop('marts.total', { force: true });
  const brief = async (options) =>
    (await project.log(options)).map(({ release, command, tables }) =>
      [release, command, ...tables.map(({ name, status }) => `${name} ${status}`)].join(' '),
    );
  expect(await brief({ limit: 2 })).toEqual([
    '5 drop marts.total dropped',
    '4 restore raw.other restored',
  ]);
  expect(await brief({ table: 'raw.other' })).toEqual([
    '4 restore raw.other restored',
    '3 compact raw.other compacted',
    '2 build raw.other changed',
    '1 build raw.other changed',
  ]);
  expect(await brief({ table: 'marts.total' })).toHaveLength(2);
  await expect(project.log({ table: 'raw.otter' })).rejects.toThrow('Did you mean raw.other');
  expect((await project.diff({ since: 2, select: ['marts.total'] })).tables).toMatchObject([
    { name: 'marts.total', status: 'removed', removed: 1 },
  ]);
  expect((await project.diff({ since: 1, select: ['raw.*'] })).tables).toEqual([]);
});

test('a record lists at most 100 files, and later ones do not repeat them', async () => {
  const many = Array.from({ length: 120 }, (_, n) => [`data/other/${n}.csv`, `n\n${n + 100}\n`]);
  const { project, add } = await builtShop(Object.fromEntries(many));
  const { files, fileCounts } = (await newest(project))['raw.other'];
  expect([files.length, fileCounts]).toEqual([100, { new: 121 }]);
  add({ 'data/other/z.csv': 'n\n1\n' });
  await project.build();
  const release = join(project.warehouse, '_releases', `${'2'.padStart(20, '0')}.json`);
  expect(statSync(release).size).toBeLessThan(1000);
});

test('a vacuum takes removed paths and partitions out of the log, and leaves the rest', async () => {
  const secret = 'data/who=zz-secret/a.csv';
  const root = folder({
    'mw.yaml': 'sources:\n  raw.t: { files: data, columns: { n: integer } }',
    'models/m/t.sql': '/*--- partition: who ---*/ select who, n from raw.t',
    'models/m/sum.sql': 'select sum(n) as n from m.t',
    'data/who=ann/a.csv': 'n\n1\n',
    [secret]: 'n\n2\n',
  });
  const project = await openProject(root);
  await project.build();
  rmSync(join(root, secret));
  await project.forget([secret]);
  await project.build();
  await project.vacuum({ apply: true });
  expect((await project.log()).find(({ release }) => release === 2).tables).toMatchObject([
    { name: 'raw.t', files: [{ path: secret }] },
    { name: 'm.t', partitions: ['zz-secret'] },
    { name: 'm.sum', causes: ['m.t changed'] },
  ]);

  await project.vacuum({ keep: '0', apply: true });
  for (const [path, bytes] of Object.entries(contents(project.warehouse)))
    expect(path + atob(bytes === '/' ? '' : bytes)).not.toMatch('zz-secret');
  expect((await project.log({ table: 'raw.t' })).map(({ tables }) => tables[0])).toMatchObject([
    { causes: ['1 file was forgotten'], files: [] },
    { causes: ['2 files are new'], files: [{ path: 'data/who=ann/a.csv' }] },
  ]);
  await expect(project.diff({ since: 1 })).rejects.toThrow('vacuum');
});

test('releases of format 1 are logged, and can be compared across the upgrade', async () => {
  const project = await openProject(fixture('format-1-history'));
  const old = await project.log();
  expect(old.map(({ release }) => release)).toEqual([9, 8, 7, 6, 5, 4, 3, 2, 1]);
  expect(old[3].tables).toMatchObject([{ name: 'marts.gone', status: 'dropped' }]);
  expect(old[0].tables).toContainEqual({ name: 'core.daily', status: 'failed', causes: [] });
  const { tables } = await project.diff({ since: 1 });
  expect(tables.find(({ name }) => name === 'marts.gone')).toMatchObject({ status: 'removed' });

  await project.vacuum({ apply: true, keep: '36500d' });
  expect((await project.log()).at(-10)).toMatchObject({ command: 'upgrade', tables: [] });
  expect((await project.diff({ since: 9 })).tables).toEqual([]);
  expect((await project.diff({ since: 1 })).tables).toEqual(tables);
});
