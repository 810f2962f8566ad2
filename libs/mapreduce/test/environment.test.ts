import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { folder, write } from '#testing/files';
import { runJob, type JobCluster, type JobUse } from '../src/index.js';
import { changedRead, loadJob } from '../src/internal.js';
import { builtFile } from '../src/built-file.js';

const CLOCK = Date.UTC(2026, 2, 1, 23, 30);

afterEach(() => void vi.unstubAllEnvs());

/** Runs a job that gives the value of `expression`, and records what it used. */
async function evaluate(expression: string, { head = '', files = {}, ...options } = {}) {
  const root = folder({
    'in.txt': 'x',
    'job.ts': `${head}\nexport default { map: (row, emit) => emit(0, ${expression}) };`,
    ...files,
  });
  let used: JobUse = {};
  const { pairs } = await runJob(join(root, 'job.ts'), {
    input: join(root, 'in.txt'),
    workers: 1,
    clock: CLOCK,
    record: { root, onUse: (all) => (used = all) },
    ...options,
  });
  return { root, used, value: pairs[0][1], why: () => changedRead(used, root) };
}

const packageOf = (code: string) => ({
  'node_modules/lib/package.json': '{ "name": "lib", "version": "1.0.0" }',
  'node_modules/lib/index.js': code,
});

describe('the clock', () => {
  test.each([
    ['Date.now()', CLOCK],
    ['+new (globalThis["Da" + "te"])', CLOCK],
    ['+new (class extends Date {})()', CLOCK],
    ['+new (new Date(0).constructor)()', CLOCK],
    ['Date()', 'Sun Mar 01 2026 23:30:00 GMT+0000 (Coordinated Universal Time)'],
    ['new Intl.DateTimeFormat().format()', '3/1/2026'],
    ['require("lib")()', CLOCK],
  ])('%s gives the instant of the run, and is recorded', async (expression, expected) => {
    const { value, used } = await evaluate(expression, {
      files: packageOf('module.exports = Date.now'),
    });
    expect(value).toBe(expected);
    expect(used).toEqual({ clock: expect.any(String) });
  });
});

describe('zone and locale', () => {
  const LOCAL = `[new Date(${CLOCK}).getDate(), +new Date('2026-03-02T08:30'), (1234.5).toLocaleString(),
    'ä'.localeCompare('z'), new Intl.NumberFormat('xx').format(0.5), new Date(${CLOCK}).toTimeString()]`;

  test("are the run's, and not the host's", async () => {
    vi.stubEnv('LC_ALL', 'sv_SE.UTF-8');
    const { value, used } = await evaluate(LOCAL, { timezone: 'Asia/Tokyo' });
    expect(value).toEqual([
      2,
      CLOCK,
      '1,234.5',
      -1,
      '0.5',
      '08:30:00 GMT+0900 (Japan Standard Time)',
    ]);
    expect(used).toEqual({});
  });

  test('default to UTC', async () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    expect((await evaluate(`new Date(${CLOCK}).getDate()`)).value).toBe(1);
  });

  test('in another zone, a job still fails, times out and is cancelled', async () => {
    const timezone = 'Pacific/Chatham';
    const endless = '(() => { for (;;); })()';
    await expect(evaluate('row.a.b', { timezone })).rejects.toThrow(/row 1 of .*job\.ts:2/s);
    await expect(evaluate(endless, { timezone, timeoutMs: 300 })).rejects.toThrow('no progress');
    await expect(evaluate(endless, { timezone, signal: AbortSignal.timeout(500) })).rejects.toThrow(
      'aborted',
    );
    await expect(evaluate('1', { timezone: 'Mars/Base' })).rejects.toThrow('must be a zone');
  });
});

describe('a job is volatile', () => {
  test.each([
    ['Math["ran" + "dom"]()', '', 'Math.random'],
    ['draw(9)', `import { randomInt as draw } from 'node:crypto';`, 'crypto.randomInt'],
    ['crypto.randomUUID()', '', 'crypto.randomUUID'],
    ['performance.now()', '', 'performance'],
    ['process.hrtime.bigint()', '', 'process.hrtime.bigint'],
    ['pid', `import { pid } from 'node:process';`, 'process.pid'],
    ['require("o" + "s").hostname()', '', 'os.hostname'],
    ['id', `import id from 'lib';`, 'crypto.randomBytes'],
    ['Object.keys(process.env)', '', 'all of process.env'],
    ['require("fs").realpathSync.native(".")', '', 'fs.realpath'],
    ['typeof v8', `import v8 from 'node:v8';`, 'node:v8'],
  ])('with %s', async (expression, head, call) => {
    const files = packageOf(`module.exports = require('crypto').randomBytes(4).toString('hex')`);
    expect((await evaluate(expression, { head, files })).used.volatile).toBe(call);
  });
});

describe('a job is stale', () => {
  const head = `import fs, { readFileSync } from 'node:fs'; import { readFile } from 'node:fs/promises';`;

  test.each([
    [`readFileSync(new URL('d/a.json', import.meta.url), 'utf8')`, '', 'd/a.json'],
    ['text', `const text = await readFile(__dirname + '/d/a.json', 'utf8');`, 'd/a.json'],
    ['beside()', `import { beside } from './d/helper.js';`, 'd/a.json'],
    [`require(['.', 'd', 'a.json'].join('/'))`, '', 'd/a.json'],
    [`fs.existsSync(import.meta.dirname + '/d/new')`, '', 'd/new'],
    [`fs.readdirSync(__dirname + '/d')`, '', 'd/new'],
  ])('only once the file changes that %s reads', async (expression, more, changed) => {
    const files = {
      'd/a.json': '1',
      'd/helper.ts': `export const beside = () => require('fs').readFileSync(__dirname + '/a.json', 'utf8');`,
    };
    const { root, used, why } = await evaluate(expression, { head: head + more, files });
    write(root, { 'd/a.json': '1', 'other.json': '2' });
    expect(why()).toBeUndefined();
    const copy = folder();
    cpSync(root, copy, { recursive: true });
    write(root, { [changed]: '2' });
    expect(why()).toMatch(/^d.* changed$/);
    expect(changedRead(used, copy)).toBeUndefined();
  });

  test('once a variable that it reads changes, whose value is not kept', async () => {
    vi.stubEnv('JOB_TOKEN', 'first secret');
    const { value, used, why } = await evaluate('env.JOB_TOKEN', {
      head: `import { env } from 'node:process';`,
    });
    vi.stubEnv('JOB_OTHER', '1');
    expect([value, why()]).toEqual(['first secret', undefined]);
    expect(JSON.stringify(used)).not.toMatch('secret');
    vi.stubEnv('JOB_TOKEN', 'second');
    expect(why()).toBe('process.env.JOB_TOKEN changed');
  });

  test('once a package that it reaches is upgraded', async () => {
    const root = folder({
      'job.ts': `import map from 'lib'; export default { map };`,
      ...packageOf('module.exports = () => {}'),
      'node_modules/lib/package.json': '{ "name": "lib", "dependencies": { "inner": "*" } }',
      'node_modules/inner/package.json': '{ "name": "inner", "version": "1.0.0" }',
    });
    const before = await loadJob('job.ts', root);
    write(root, { 'node_modules/inner/package.json': '{ "name": "inner", "version": "1.0.1" }' });
    expect((await loadJob('job.ts', root)).fingerprint).not.toBe(before.fingerprint);
  });
});

test('a job that only computes, logs and spills uses nothing', async () => {
  const { used } = await evaluate(
    `[console.log('a job may log, and name Date.now'), createHash('md5').update(row.line).digest('hex'), new Date(5).getDay(),
      path.join('a', 'b'), twice(2), sum(['1']), 'x'.repeat(5000)]`,
    {
      head: `import { createHash } from 'node:crypto'; import path from 'node:path';
        import { sum } from '@mw/mapreduce'; import twice from 'lib';`,
      files: packageOf('module.exports = (n) => 2 * n'),
      memory: 1000,
    },
  );
  expect(used).toEqual({});
});

/** Runs each step in a process of its own, as Spark does, on a host with another zone and locale. */
const farCluster: JobCluster = {
  slots: 1,
  runSteps: async ({ code, settings, tasks }) => {
    const dir = folder({
      'job.mjs': code,
      'step.mjs': `import { mkdtempSync, readFileSync } from 'node:fs';
        import { runRemoteStep } from '${builtFile('internal').href}';
        const { step, settings, tasks, lines } = JSON.parse(readFileSync(0));
        await runRemoteStep(step, settings, {
          module: new URL('job.mjs', import.meta.url).href, scratch: mkdtempSync('step'), worker: 'far',
          progress: new Int32Array(8), lines, write: console.log, taskOf: (n) => tasks[n],
        });`,
    });
    const env = { ...process.env, TZ: 'America/Lima', LC_ALL: 'de_DE.UTF-8' };
    let lines = tasks.map((_, n) => String(n));
    for (let step = 0; step <= settings.stages; step++) {
      const input = JSON.stringify({ step, settings, tasks, lines });
      const text = execFileSync(process.execPath, ['step.mjs'], { cwd: dir, env, input });
      lines = String(text).trim().split('\n').sort();
    }
    return { lines: lines.map((line) => line.split('\t')[2]) };
  },
};

test("a cluster's tasks have the same clock, zone and locale, and report what they use", async () => {
  const { value, used } = await evaluate(
    `[new Date().toLocaleString(), require('fs').readFileSync(__dirname + '/in.txt', 'utf8')]`,
    { cluster: farCluster, timezone: 'Asia/Tokyo', scratch: folder() },
  );
  expect(value).toEqual([expect.stringMatching(/^3\/2\/2026, 8:30:00\sAM$/), 'x']);
  expect(used).toEqual({ clock: 'new Date()', reads: { 'file:in.txt': expect.any(String) } });
});
