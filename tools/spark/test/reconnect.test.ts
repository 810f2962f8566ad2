import { once } from 'node:events';
import { SparkSession } from '@mw/spark';
import { expect, onTestFinished, test } from 'vitest';
import { json, start } from '#testing/command';
import { folder } from '#testing/files';
import { startProxy } from '#testing/proxy';
import { eventually, runningTasks, SPARK } from './support.js';

async function behindProxy() {
  const proxy = await startProxy(Number(new URL(SPARK).port));
  return { proxy, url: `sc://127.0.0.1:${proxy.port}` };
}

async function open(url: string, options = {}) {
  const session = await SparkSession.open(url, options);
  onTestFinished(() => session.close());
  return session;
}

test.each(['drop', 'silence'])('a result is whole after a broken connection: %s', async (fault) => {
  const { proxy, url } = await behindProxy();
  const session = await open(url, { heartbeatMs: 500, connectMs: 3000 });
  const ids = [];
  // Wide rows keep the result from fitting into the buffers on the way.
  const sql = "select id, repeat('x', 1000) as padding from range(0, 60000, 1, 12)";
  for await (const rows of session.sql(sql)) {
    if (ids.length === 0) proxy[fault]();
    for (const { id } of rows) ids.push(Number(id));
  }
  expect(proxy.accepted).toBeGreaterThan(1);
  expect(ids).toEqual(Array.from({ length: 60_000 }, (_, n) => n));
});

test('a statement or an upload that never arrived is sent again', async () => {
  const { proxy, url } = await behindProxy();
  const session = await open(url);
  proxy.dropNextRequest = true;
  expect(await session.rows('select 7 as n')).toEqual([{ n: 7 }]);
  const path = await session.addArtifact(Buffer.from('code'));
  proxy.dropNextRequest = true;
  expect(await session.addArtifact(Buffer.from('code'))).toBe(path);
  expect(proxy.accepted).toBe(3);
});

test('a long error is told whole', async () => {
  const session = await open(SPARK);
  await expect(
    session.rows("select raise_error(concat(repeat('x', 5000), ' the', ' end'))"),
  ).rejects.toThrow(/x{5000} the end/);
});

test('a build outlives its connection', async () => {
  const { proxy, url } = await behindProxy();
  const dir = folder({
    'mw.yaml': 'sources: {}',
    'models/core/slow.sql':
      'select count(*)::int as n from range(100000000) where hash(range) >= 0',
  });
  const build = start(dir, 'build', '--spark', url);
  const ended = once(build, 'exit');
  await eventually(() => runningTasks().length > 0);
  proxy.drop();
  expect(await ended).toEqual([0, null]);
  expect(proxy.accepted).toBeGreaterThan(1);
  expect(json(dir, 'query', 'from core.slow', '--format', 'json')).toEqual([{ n: 100_000_000 }]);
});
