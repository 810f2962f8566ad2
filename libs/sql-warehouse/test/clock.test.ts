import { describe, expect, test } from 'vitest';
import { check } from '../src/index.js';
import { daily, days, events, march, model, upTo, warehouseWith } from './support.js';

const at = (day: number, time = '12:00') => ({ now: new Date(`${march(day)}T${time}Z`) });

async function withEvents(models, settings = {}) {
  const warehouse = warehouseWith(models, settings);
  await warehouse.write('raw.events', events(upTo(20)));
  return warehouse;
}

describe('a model that reads the clock', () => {
  test.each([
    'dt > current_date - 2 and dt <= current_date',
    `date_diff('day', dt, current_date) between 0 and 1`,
    `dt between date_trunc('day', current_date) - interval 1 day and today()`,
    `dt in (from generate_series(current_date - 1, current_date, interval 1 day))`,
    'dt between current_timestamp - interval 2 day and now()',
    `year(dt) = year(current_date) and day(current_date) - day(dt) in (0, 1)`,
  ])('follows it: %s', async (condition) => {
    const warehouse = await withEvents({ 'a.m': daily(`from raw.events where ${condition}`) });
    for (const day of [10, 15]) {
      expect((await warehouse.plan(at(day)))['a.m'].status).toBe('stale');
      await warehouse.build(at(day));
      const rows = await warehouse.rows('select dt from a.m order by dt');
      expect(rows.flat()).toEqual(days(day - 1, day));
      expect((await warehouse.verify())['a.m'].status).toBe('equal');
    }
  });

  test("is fresh until the date changes in the project's zone, if the date is all it reads", async () => {
    const warehouse = await withEvents(
      { 'a.m': daily('from raw.events where dt < current_date') },
      { timezone: 'Asia/Tokyo' },
    );
    await warehouse.build(at(10, '01:00'));
    expect((await warehouse.build(at(10, '14:59')))['a.m'].status).toBe('fresh');
    await warehouse.write('raw.events', events([3], 7));
    expect((await warehouse.build(at(10, '14:59')))['a.m'].computed).toEqual([march(3)]);
    expect((await warehouse.build(at(10, '15:00')))['a.m']).toMatchObject({
      reason: 'it uses current_date, and the date has changed',
      changed: [march(10)],
    });
  });

  test('sees the same instant as every other model and check', async () => {
    const warehouse = warehouseWith({
      'a.first': 'select now() as t',
      'a.second': model(
        'checks: [expect: t = current_timestamp]',
        'select t, t = current_timestamp as same from a.first',
      ),
    });
    const before = Date.now();
    expect((await warehouse.build()).ok).toBe(true);
    const [[time, same]] = await warehouse.rows('from a.second');
    expect(same).toBe(true);
    expect(Date.parse(time)).toBeGreaterThanOrEqual(before);
    expect((await warehouse.verify()).tables.map(({ status }) => status)).toEqual([
      'equal',
      'equal',
    ]);
  });

  test('is verified at its own clock after a build that left it out', async () => {
    const warehouse = warehouseWith({
      'a.first': 'select current_date as d',
      'a.second': 'select current_date - d as age from a.first',
    });
    await warehouse.build(at(1));
    await warehouse.build({ ...at(4), select: ['a.second'] });
    expect(await warehouse.rows('from a.second')).toEqual([[3n]]);
    expect((await warehouse.verify()).ok).toBe(true);
  });
});

test('a check that reads the clock runs again on a fresh table', async () => {
  const warehouse = await withEvents({
    'a.m': daily('from raw.events', 'checks: [expect: dt > current_date - 30]'),
  });
  expect((await warehouse.build(at(20))).ok).toBe(true);
  expect((await warehouse.plan(at(20, '13:00')))['a.m'].status).toBe('fresh');
  expect((await warehouse.plan(at(31)))['a.m'].reason).toMatch('the date has changed');
  for (let again = 0; again < 2; again++) {
    const { checks, reason } = (await warehouse.build(at(31)))['a.m'];
    expect(checks, reason).toMatchObject([{ violations: 1, partitions: [march(1)] }]);
  }
  expect((await check(warehouse.options(at(31)))).ok).toBe(false);
});
