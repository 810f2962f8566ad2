import { chmodSync, cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createTable, stageRows } from '@mw/partitioned-store';
import { connectCluster, sparkLiteral, SparkSession } from '@mw/spark';
import { afterAll, describe, expect, test } from 'vitest';
import { everyType, everyValue } from '#testing/delta-rows';
import { folder } from '#testing/files';
import { SPARK } from './support.js';

const session = await SparkSession.open(SPARK);
afterAll(() => session.close());

test('a view of files in an odd folder gives every type exactly', async () => {
  const table = await createTable(join(folder(), "it's [a] *50%"), { columns: everyType });
  const { files } = await stageRows(table, everyValue);
  await session.parquetView('all types', [join(table.dir, files[0].path)]);
  expect(await session.rows('select * from `all types` order by id')).toEqual(everyValue);
});

test('text stays text, settings hold, long results are whole, and errors are told', async () => {
  const text = "a'b\\n${env:HOME}\n😀";
  expect(await session.rows(`select ${sparkLiteral(text)} as text`)).toEqual([{ text }]);
  await session.configure({ 'spark.sql.shuffle.partitions': '7' });
  expect(await session.setting('spark.sql.shuffle.partitions')).toBe('7');
  expect(await session.rows('select id from range(300000)')).toHaveLength(300_000);
  await expect(session.rows('select nothing')).rejects.toThrow('UNRESOLVED_COLUMN');
});

test('an artifact of several chunks reaches the tasks', async () => {
  const path = await session.addArtifact(Buffer.alloc(2_500_000, 'x'));
  const sql = `select transform(id) using 'wc -c < ${path}' as (size string) from range(0, 2, 1, 2)`;
  expect(await session.rows(sql)).toEqual([{ size: '2500000' }, { size: '2500000' }]);
});

describe('the check on connecting says how to put right', () => {
  const connect = (options) => connectCluster(SPARK, { shared: [folder()], ...options });
  const script = (body: string) => {
    const path = join(folder(), "a node's stand-in");
    writeFileSync(path, `#!/bin/sh\n${body}\n`);
    chmodSync(path, 0o755);
    return path;
  };

  test('no Node', () =>
    expect(connect({ node: '/no/node' })).rejects.toThrow(/cannot run \/no\/node\nInstall Node/));

  test('an old Node', () =>
    expect(connect({ node: script('echo v18.20.0') })).rejects.toThrow('has Node v18.20.0'));

  test('another version of mw', async () => {
    const copy = folder({ 'package.json': '{ "type": "module", "version": "0.0.1" }' });
    cpSync('../../libs/spark/dist', join(copy, 'dist'), { recursive: true });
    symlinkSync(resolve('../../node_modules'), join(copy, 'node_modules'));
    const node = script(
      `[ "$1" = --version ] && exec node "$1"; shift; exec node ${copy}/dist/executor.js "$@"`,
    );
    await expect(connect({ node })).rejects.toThrow(/has mw 0.0.1\nInstall mw/);
  });

  test('another view of a folder', async () => {
    // Each process sees its own working folder at this path.
    await expect(connect({ shared: ['/proc/self/cwd'] })).rejects.toThrow(
      /does not share \/proc\/self\/cwd .*\nMount/,
    );
  });
});
