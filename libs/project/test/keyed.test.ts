import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folder, write } from '#testing/files';
import { filesHolding } from '#testing/traces';
import { openProject } from '../src/index.js';

test('a keyed source and its history are planned, compacted, restored and dropped together', async () => {
  const root = folder({
    'mw.yaml':
      'sources:\n  raw.t: { files: data, key: id, history: true, columns: { id: integer, n: integer } }',
    'data/1.csv': 'id,n\n1,1\n2,2\n',
    'models/core/spans.sql': 'select count(*) as n from raw.t_history',
  });
  const project = await openProject(root);
  const numbers = async (table) =>
    (await project.query(`select n::int as n from ${table} order by 1`)).rows.map(({ n }) => n);
  const working = ({ tables }) =>
    tables.filter(({ status }) => status !== 'fresh').map(({ name }) => name);
  const all = ['raw.t', 'raw.t_history', 'core.spans'];
  expect(working(await project.plan())).toEqual(all);
  await project.build();

  write(root, { 'data/2.csv': 'id,n\n1,3\n' });
  expect(working(await project.plan())).toEqual(all);
  await project.build({ branch: 'b' });
  expect(working(await project.build())).toEqual(all);
  expect([await numbers('raw.t'), await numbers('core.spans')]).toEqual([[2, 3], [3]]);

  await project.restore('raw.t', { version: 0 });
  expect([await numbers('raw.t'), await numbers('raw.t_history')]).toEqual([
    [1, 2],
    [1, 2],
  ]);
  await project.build();
  expect(await project.compact()).toEqual([{ table: 'raw.t', filesRemoved: 2, filesAdded: 1 }]);
  await project.vacuum({ keep: '0', apply: true });
  expect(working(await project.plan())).toEqual([]);

  rmSync(join(root, 'data/2.csv'));
  await project.forget(['data/2.csv']);
  await project.build();
  expect([await numbers('raw.t'), await numbers('raw.t_history')]).toEqual([
    [1, 2],
    [1, 1, 2, 3],
  ]);
  expect(await project.drop('raw.t', { force: true })).toEqual({
    tables: ['raw.t', 'raw.t_history'],
  });
});

test('a secret in `deleted` is not stored, and still counts when a file is forgotten', async () => {
  vi.stubEnv('MW_MARK', 'hidden_mark');
  onTestFinished(() => void vi.unstubAllEnvs());
  const root = folder({
    'mw.yaml': `sources:
  raw.t:
    files: data
    key: id
    deleted: op in ('d', '\${MW_MARK}')
    columns: { id: integer, op: text }`,
    'data/1.csv': 'id,op\n1,d\n2,c\n',
    'data/2.csv': 'id,op\n1,c\n',
  });
  const project = await openProject(root);
  await project.build();
  rmSync(join(root, 'data/2.csv'));
  await project.forget(['data/2.csv']);
  await project.build();
  expect((await project.query('select id::int as id from raw.t')).rows).toEqual([{ id: 2 }]);
  expect(await filesHolding(project.warehouse, 'hidden_mark')).toEqual([]);
});
