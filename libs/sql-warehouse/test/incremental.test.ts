import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { openTable, prune, tableDir } from '@mw/partitioned-store';
import { describe, expect, test } from 'vitest';
import { contents } from '#testing/files';
import { daily, days, events, march, model, upTo, warehouseWith } from './support.js';

const PER_DAY = daily('select dt, sum(x) as x from raw.events group by dt');
const WEEK = daily(
  'select dt, sum(x) over (order by dt range interval 6 days preceding) as x from a.day',
);

async function built(models, numbers = upTo(12)) {
  const warehouse = warehouseWith(models);
  await warehouse.write('raw.events', events(numbers));
  expect((await warehouse.build()).tables.flatMap((table) => table.error ?? [])).toEqual([]);
  return warehouse;
}

async function expectSettled(warehouse) {
  expect((await warehouse.verify()).tables.filter(({ status }) => status !== 'equal')).toEqual([]);
  const before = contents(warehouse.dir);
  expect((await warehouse.build()).tables.filter(({ status }) => status !== 'fresh')).toEqual([]);
  expect(contents(warehouse.dir)).toEqual(before);
}

describe('late data', () => {
  test('on day 3 computes days 3 to 9 of a 7-day sum, as the plan said', async () => {
    const warehouse = await built({ 'a.day': PER_DAY, 'a.week': WEEK });
    await warehouse.write('raw.events', events([3]));
    const before = contents(warehouse.dir);
    const plan = await warehouse.plan();
    expect(contents(warehouse.dir)).toEqual(before);

    const expected = { computed: days(3, 9), reason: `a.day changed on ${march(3)}` };
    expect(plan['a.week']).toMatchObject({
      ...expected,
      status: 'stale',
      reach: [{ reach: 'days -6 to 0' }],
    });
    expect((await warehouse.build())['a.week']).toMatchObject({ ...expected, changed: days(3, 9) });
    await expectSettled(warehouse);
  });

  test('reads only the files in reach', async () => {
    const warehouse = await built({ 'a.day': PER_DAY, 'a.week': WEEK }, upTo(25));
    const day = await openTable(tableDir(warehouse.dir, 'a.day'));
    const far = prune(day, { dt: (dt) => dt < march(6) || dt > march(18) });
    for (const { path } of far.files) rmSync(join(day.dir, path));
    await warehouse.write('raw.events', events([12]));
    expect((await warehouse.build())['a.week']).toMatchObject({
      status: 'built',
      changed: days(12, 18),
    });
  });

  test('fills gaps and takes a correction in one build', async () => {
    const warehouse = await built({ 'a.day': PER_DAY, 'a.week': WEEK }, [1, 2, 5]);
    await warehouse.write('raw.events', events([1, 3, 4], 10), [march(1)]);
    expect((await warehouse.build())['a.week'].computed).toEqual(days(1, 5));
    expect(await warehouse.rows(`select x from a.week where dt = '${march(5)}'`)).toEqual([['32']]);
    await expectSettled(warehouse);
  });

  test('on March 10 computes only March', async () => {
    const warehouse = await built(
      {
        'a.month': model(
          'partition: month',
          `select date_trunc('month', dt) as month, sum(x) as x from raw.events group by all`,
        ),
        'a.to_date': daily(
          `select dt, sum(x) over (partition by date_trunc('month', dt) order by dt) as x from raw.events`,
        ),
      },
      [-3, 0, 1, 10, 31, 32, 40],
    );
    await warehouse.write('raw.events', events([10]));
    const result = await warehouse.build();
    expect(result['a.month'].computed).toEqual([march(1)]);
    expect(result['a.to_date']).toMatchObject({
      computed: [1, 10, 31].map(march),
      changed: [10, 31].map(march),
    });
    await expectSettled(warehouse);
  });

  test.each([
    'select dt, lag(x) over (order by dt) as x from a.day',
    'select dt, sum(x) over (order by dt rows 6 preceding) as x from a.day',
    'select dt, sum(x) over (order by dt) as x from a.day',
    'from a.day order by x desc, dt limit 3',
    'select dt, sum(x) as x from a.day group by rollup (dt)',
    'select dt, ratio(x, sum(x) over (), 4) as x from a.day',
    'select min(dt) as dt, x from a.day group by x',
  ])('is right for %s', async (select) => {
    const warehouse = await built(
      { 'a.day': PER_DAY, 'a.m': daily(select) },
      [2, 3, 9, 20, 21, 30],
    );
    await warehouse.write('raw.events', events([1, 9], 5), [march(2)]);
    await warehouse.build();
    await expectSettled(warehouse);
  });
});

describe('content', () => {
  test('that comes out the same stops the cascade, and is not rewritten', async () => {
    const warehouse = await built({ 'a.day': PER_DAY, 'a.week': WEEK });
    const files = async () => (await openTable(tableDir(warehouse.dir, 'a.day'))).files;
    const before = await files();
    await warehouse.write('raw.events', events([3], 0));
    expect(await warehouse.build()).toMatchObject({
      'a.day': { computed: [march(3)], changed: [] },
      'a.week': { status: 'fresh' },
    });
    expect(await files()).toEqual(before);
  });

  test('in other files makes nothing stale', async () => {
    const warehouse = await built({ 'a.day': PER_DAY, 'a.week': WEEK }, [1, 2, 2]);
    await warehouse.write('raw.events', events([1, 2]), 'all');
    await warehouse.write('raw.events', events([2]));
    await warehouse.write('a.day', 'from old', 'all');
    expect((await warehouse.build()).tables.map(({ status }) => status)).toEqual([
      'fresh',
      'fresh',
      'fresh',
    ]);
    await expectSettled(warehouse);
  });

  test.each([
    [`(1, 'a', [1]), (2, 'b', [1])`, `(1, 'b', [1]), (2, 'a', [1])`],
    [`(1, null::text, [1])`, `(1, '', [1])`],
    [`(1, 'a', null::int[])`, `(1, 'a', []::int[])`],
    [`(1, 'a', [1])`, `(1, 'a', [1]), (1, 'a', [1])`],
  ])('changes from %s to %s', async (first, second) => {
    const warehouse = warehouseWith({ 'a.m': 'from raw.t' });
    for (const values of [first, second]) {
      await warehouse.write('raw.t', `values ${values}`, 'all');
      expect((await warehouse.build())['a.m'].changed).toEqual(['*']);
    }
  });

  test('may shrink to nothing, and an empty table is a table', async () => {
    const warehouse = await built(
      { 'a.m': daily('from raw.events'), 'a.n': 'select count(*)::int as n from a.m' },
      [1, 1],
    );
    for (const left of [[1], []]) {
      await warehouse.write('raw.events', events(left), 'all');
      expect((await warehouse.build())['a.m'].changed).toEqual([march(1)]);
      expect(await warehouse.rows('from a.n')).toEqual([[left.length]]);
    }
    expect(await warehouse.rows('select dt, id, x from a.m')).toEqual([]);
    await expectSettled(warehouse);
  });

  test('that another writer changed is found by verify, and computed again', async () => {
    const sums = daily('select dt, sum(x) / 3 as x from raw.events group by dt');
    const warehouse = await built({ 'a.m': sums }, [1, 2, 3]);
    const nudged = `select dt, x * (case dt when '${march(1)}' then 1 + 1e-12 when '${march(2)}' then 2 else 1 end) as x from old`;
    await warehouse.write('a.m', nudged, 'all');
    expect((await warehouse.verify({ draft: true }))['a.m']).toMatchObject({
      status: 'different',
      partitions: [march(2)],
      missing: { count: 1, rows: [{ x: 1 / 3 }] },
      unexpected: { count: 1, rows: [{ x: 2 / 3 }] },
    });
    expect((await warehouse.build())['a.m'].computed).toEqual(days(1, 2));
    await expectSettled(warehouse);
  });
});

describe('an edit', () => {
  test('of a column computes all, of a check runs it, of a comment does nothing', async () => {
    const warehouse = await built({ 'a.m': daily('select dt, x from raw.events') }, [1, 2]);
    const after = async (text) => {
      warehouse.models['a.m'] = text;
      return (await warehouse.build())['a.m'];
    };
    const select = 'select dt, x, 1 as y from raw.events';
    expect((await after(daily(select))).computed).toEqual(days(1, 2));
    expect(
      await after(daily(`-- why\n${select.replace('select', 'SELECT\n')}`, 'description: new')),
    ).toMatchObject({ status: 'fresh' });
    expect(await after(daily(select, 'checks: [expect: y = 1]'))).toMatchObject({
      status: 'built',
      computed: [],
    });
    expect(await after(daily(select, 'checks: [expect: y = 2]'))).toMatchObject({
      status: 'failed',
      computed: [],
    });
    expect((await after(select)).computed).toEqual(['*']);
    await expectSettled(warehouse);
  });

  test("of the time zone or an input's columns computes all", async () => {
    const warehouse = await built({ 'a.day': PER_DAY }, [1, 2]);
    await warehouse.write('raw.events', `select *, 1 as more from (${events([3])})`);
    expect((await warehouse.build())['a.day'].computed).toEqual(days(1, 3));
    expect((await warehouse.build({ timezone: 'Asia/Tokyo' }))['a.day'].computed).toEqual(
      days(1, 3),
    );
  });
});

test.each([
  'random() as v from raw.events',
  'version() as v from raw.events',
  'x from raw.events using sample 1',
  'x from raw.events tablesample 50%',
])('%s is never fresh', async (rest) => {
  const warehouse = await built({ 'a.m': daily(`select dt, ${rest}`) }, [1]);
  expect((await warehouse.build())['a.m'].reason).toMatch('never fresh');
  expect((await warehouse.verify())['a.m'].status).toBe('skipped');
});

describe('a partial build', () => {
  test('leaves other days and other tables stale', async () => {
    const warehouse = await built({ 'a.day': PER_DAY, 'a.week': WEEK });
    await warehouse.write('raw.events', events([2, 8]));
    const ranged = await warehouse.build({ from: march(1), to: march(4) });
    expect([ranged['a.day'].computed, ranged['a.week'].computed]).toEqual([[march(2)], days(2, 4)]);
    expect((await warehouse.build({ to: march(4) }))['a.week']).toMatchObject({
      status: 'skipped',
      pending: true,
    });
    expect((await warehouse.verify())['a.week'].partitions).toEqual(days(5, 12));

    expect((await warehouse.build({ select: ['a.day'] })).tables).toMatchObject([
      { computed: [march(8)] },
    ]);
    expect((await warehouse.build({ select: ['a.day+'] }))['a.week'].computed).toEqual(days(5, 12));
    expect(
      (await warehouse.build({ select: ['a.*'], full: true, from: march(11) }))['a.week'].computed,
    ).toEqual(days(11, 12));
    await warehouse.build();
    await expectSettled(warehouse);
  });

  test('says what it lacks or cannot match', async () => {
    const warehouse = warehouseWith({ 'a.day': PER_DAY, 'a.week': WEEK });
    await warehouse.write('raw.events', events([1]));
    expect((await warehouse.build({ select: ['a.week'] }))['a.week'].reason).toMatch(
      'Select +a.week',
    );
    await expect(warehouse.build({ select: ['a.weak'] })).rejects.toThrow('Did you mean a.week?');
    await expect(warehouse.build({ from: '2026-02-30' })).rejects.toThrow('is not a day');
  });
});

test('independent models run side by side', async () => {
  const warehouse = warehouseWith({ 'a.x': 'select 1 as x', 'a.y': 'select 2 as y' });
  const steps = [];
  await warehouse.build({ onProgress: ({ type }) => steps.push(type) });
  expect(steps).toEqual(['planned', 'started', 'started', 'finished', 'finished']);
});

test('of two builds at once, both finish or one names the conflict', async () => {
  const warehouse = await built({ 'a.day': PER_DAY, 'a.week': WEEK });
  await warehouse.write('raw.events', events([3]));
  const outcomes = await Promise.allSettled([warehouse.build(), warehouse.build()]);
  const errors = outcomes.flatMap((each) =>
    each.status === 'rejected'
      ? each.reason
      : each.value.tables.flatMap((table) => table.error ?? []),
  );
  expect(errors.filter(({ code }) => code !== 'CONFLICT')).toEqual([]);
  await warehouse.build();
  await expectSettled(warehouse);
});
