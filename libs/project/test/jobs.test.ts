import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folder, write } from '#testing/files';
import { openProject } from '../src/index.js';

const job = (keys: string) => `import { sum } from '@mw/mapreduce';
import { keyOf } from './_helper.js';
export default {
  input: 'raw.t',
  map: (row, emit) => emit(keyOf(row), row.x),
  aggregate: sum(),
  output: { k: 'text', total: 'decimal(9,2)' },
  ${keys}
};`;

async function projectWith(model: string) {
  const root = folder({
    'mw.yaml': 'sources:\n  raw.t: { files: data, columns: { k: text, x: "decimal(9,2)" } }',
    'data/1.csv': 'k,x\na,1.25\na,2\nb,\n',
    'models/mr/_helper.ts': 'export const keyOf = (row) => row.k;',
    'models/mr/totals.ts': model,
    'models/after/n.sql': 'select count(*)::int as n from mr.totals',
  });
  const project = await openProject(root);
  const build = async () => (await project.build()).tables.find(({ name }) => name === 'mr.totals');
  const rows = async (sql = 'from mr.totals order by all') =>
    (await project.query(sql)).rows.map(Object.values);
  return { root, project, build, rows };
}

describe('a job under models/', () => {
  test('is built, and is stale when its input or a file that it imports changes', async () => {
    const { root, project, build, rows } = await projectWith(job(''));
    await build();
    expect(await rows()).toEqual([
      ['a', '3.25'],
      ['b', null],
    ]);
    write(root, { 'models/mr/totals.ts': job('// only a comment') });
    expect((await build()).status).toBe('fresh');

    write(root, { 'data/2.csv': 'k,x\nc,1\n' });
    expect((await project.plan()).tables[1]).toMatchObject({
      status: 'stale',
      reach: [{ reach: 'all' }],
    });
    await build();
    expect(await rows('from after.n')).toEqual([[3]]);
    write(root, { 'models/mr/_helper.ts': `export const keyOf = () => 'all';` });
    await build();
    expect(await rows()).toEqual([['all', '4.25']]);
    expect((await project.verify()).ok).toBe(true);
    expect((await project.runJob('totals')).pairs.map(String)).toEqual(['all,4.25']);
  });

  test('is told from a helper, and must be exported', async () => {
    const { root, project } = await projectWith(job('').replace('_helper.js', 'keys.js'));
    write(root, {
      'models/mr/keys.ts': 'export const keyOf = () => "k";',
      'models/mr/forgot.ts': 'export const job = {};',
    });
    const failed = (await project.build()).tables.filter(({ error }) => error);
    expect(failed).toMatchObject([
      { name: 'mr.forgot', reason: expect.stringMatching('default export') },
    ]);
  });

  test('is never fresh if it draws at random, and is not verified', async () => {
    const { project, build } = await projectWith(job('params: { seed: Math["random"]() },'));
    await build();
    expect((await build()).reason).toMatch('Math.random, so it is never fresh');
    const { tables } = await project.verify();
    expect(tables.find(({ name }) => name === 'mr.totals').status).toBe('skipped');
  });

  test('may give no rows, or JSON, or a partitioned table', async () => {
    const empty = await projectWith(job('reduce() {},'));
    await empty.build();
    expect(await empty.rows('from after.n')).toEqual([[0]]);
    const typed = await projectWith(
      job(
        `reduce: (k) => [[k, new Date(0)], { big: 2n ** 63n }], output: { k: 'text', day: 'date', doc: 'json' }, partition: 'k'`,
      ),
    );
    expect((await typed.build()).computed).toEqual(['a', 'b']);
    expect((await typed.rows())[0]).toEqual(['a', '1970-01-01', '{"big":9223372036854775808}']);
  });

  test.each([
    [`checks: [{ not_null: ['total'] }]`, 'totals.ts:8: check failed: total is not null'],
    [
      `output: { k: 'text', total: 'integer' }`,
      /key 'a'.*the column total is integer, which cannot hold Decimal\(3.25\) exactly/,
    ],
    [`output: { k: 'text' }`, 'has 2 parts, and `output` has 1 columns'],
    [`output: { k: 'txt' }`, 'no type called "txt"'],
    [`input: 'raw.tt'`, 'no table named raw.tt\nDid you mean raw.t?'],
    [`columns: ['y']`, 'totals.ts: the input has no column y'],
    [`grain: 5`, 'totals.ts:8: grain: must be a column'],
    [`reduce() { throw new Error('mine') }`, /reduce failed .*: mine\n +at .*totals.ts:8/],
  ])('with %s fails, and publishes nothing', async (keys, message) => {
    const { build, rows } = await projectWith(job(keys));
    expect((await build()).reason).toMatch(message);
    // Rows that fail a check are kept as a pending version.
    const state = keys.startsWith('checks') ? 'released' : 'built';
    await expect(rows()).rejects.toThrow(`has not been ${state}`);
  });

  test('is compared with its twin, with no rounding', async () => {
    const { root, project, build } = await projectWith(
      job(`twin: 'select sum(x) as total, k from raw.t group by k'`),
    );
    await build();
    expect(await project.compare()).toMatchObject({
      ok: true,
      tables: [{ status: 'equal', rows: 2 }],
    });
    write(root, {
      'models/mr/totals.ts': job(`twin: 'select k, sum(x) + 0.001 as total from raw.t group by k'`),
    });
    expect(await project.compare()).toMatchObject({
      ok: false,
      tables: [{ missing: { rows: [{ k: 'a', total: '3.251' }] } }],
    });
  });
});

describe('a job gives what a clean build gives', () => {
  async function projectOf(files: Record<string, string>, settings = '') {
    const root = folder({
      'mw.yaml': `${settings}\nsources:\n  raw.t: { files: data, columns: { n: integer, v: text } }`,
      'data/1.csv': 'n,v\n1,9\n',
      ...files,
    });
    const project = await openProject(root);
    const status = async () =>
      (await project.build()).tables.find(({ name }) => name === 'mr.job')?.status;
    const value = async (table = 'mr.job') => (await project.query(`from ${table}`)).rows[0].v;
    return { root, project, status, value };
  }
  const modelOf = (keys: string, input = 'raw.t') =>
    `export default { input: '${input}', output: { k: 'integer', v: 'text' }, ${keys} };`;

  test('in whatever order its rows arrived, from a source or a SQL model', async () => {
    const joining = `columns: ['v'], map: (row) => [0, row.v], reduce: (k, all) => [k, [...all].join()]`;
    const { root, project, value } = await projectOf({
      'models/core/t.sql': 'select v, n from raw.t order by hash(v)',
      'models/mr/job.ts': modelOf(joining),
      'models/mr/after_sql.ts': modelOf(joining, 'core.t'),
    });
    for (const [n, v] of [
      [4, 'b'],
      [2, 'd'],
      [5, 'a'],
      [3, 'c'],
    ]) {
      write(root, { [`data/${n}.csv`]: `n,v\n${-n},${v}\n` });
      await project.build({ select: ['raw.t'] });
    }
    await project.build();
    expect([await value(), await value('mr.after_sql')]).toEqual(['9,d,c,b,a', '9,a,b,c,d']);
    await project.compact();
    expect((await project.runJob('job')).pairs).toEqual([[0, '9,d,c,b,a']]);
  });

  test("and compares a table's text as SQL does", async () => {
    const { project, value } = await projectOf({
      'data/2.csv': 'n,v\n2,100\n',
      'models/mr/job.ts': `import { max } from '@mw/mapreduce';
        ${modelOf('map: (row) => [0, row.v], aggregate: max()')}`,
    });
    await project.build();
    expect(await value()).toBe(await value('(select max(v) as v from raw.t)'));
  });

  test("in the project's zone, also in `where`", async () => {
    const { status, value } = await projectOf(
      {
        'models/core/t.sql': `/*---\npartition: day\n---*/ select unnest([1, 2]) as day from raw.t`,
        'models/mr/job.ts': `const day = () => String(new Date('2026-03-01T20:00Z').getDate());
          ${modelOf('where: { day: day() }, map: (row) => [0, row.day + day()]', 'core.t')}`,
      },
      'timezone: Asia/Tokyo',
    );
    await status();
    expect([await value(), await status()]).toEqual(['22', 'fresh']);
  });

  test("at the build's clock, which verify uses too", async () => {
    const { project, value } = await projectOf({
      'models/mr/job.ts': modelOf('map: () => [0, Date().slice(0, 15)]'),
    });
    for (const day of ['Sun Mar 01 2026', 'Mon Mar 02 2026']) {
      await project.build({ now: new Date(`${day} 12:00 UTC`) });
      expect(await value()).toBe(day);
    }
    expect((await project.verify()).tables).toContainEqual(
      expect.objectContaining({ name: 'mr.job', status: 'equal' }),
    );
  });

  const reading = {
    'models/mr/job.ts': `import { readFileSync } from 'node:fs';
      import unit from '../../unit.json';
      const rate = readFileSync(new URL('rate.txt', import.meta.url), 'utf8');
      ${modelOf('map: () => [0, rate + unit]')}`,
    'models/mr/rate.txt': '1',
    'unit.json': '"kg"',
  };

  test('when a file that it reads changes', async () => {
    const { root, status, value } = await projectOf(reading);
    await status();
    expect(await status()).toBe('fresh');
    write(root, { 'models/mr/rate.txt': '2' });
    await status();
    expect([await value(), await status()]).toEqual(['2kg', 'fresh']);
  });

  test('under a watch, which follows what it imports and reads', async () => {
    const { root, project, value } = await projectOf(reading);
    const stop = new AbortController();
    const watching = project.watch({ signal: stop.signal });
    const shows = (text: string) =>
      vi.waitFor(async () => expect(await value()).toBe(text), { timeout: 40_000, interval: 300 });
    onTestFinished(() => (stop.abort(), watching));
    await shows('1kg');
    write(root, { 'unit.json': '"t"' });
    await shows('1t');
    write(root, { 'models/mr/rate.txt': '3' });
    await shows('3t');
  });
});
