import { describe, expect, test } from 'vitest';
import { contents } from '#testing/files';
import { check } from '../src/index.js';
import { daily, events, march, model, warehouseWith } from './support.js';

describe('checks', () => {
  test.each([
    ['grain: [id]', 'grain (id) is not null', 1],
    ['grain: [tier]', 'grain (tier) is unique', 2],
    ['checks: [not_null: [x]]', 'x is not null', 1],
    ['checks: [unique: [x, tier]]', undefined, 0],
    ['checks: [expect: x >= 0]', 'x >= 0', 1],
    ['checks: [{ expect: x > 5, name: big }]', 'big', 2],
    ['checks: [accepted: { tier: [free] }]', 'tier is one of free', 1],
    ['checks: [references: { id: raw.events.id }]', 'id references raw.events.id', 1],
  ])('%s', async (header, name, violations) => {
    const rows = `from (values ('e1', 1, 'free'), ('e9', -1, 'free'), (null, null, 'paid')) t(id, x, tier)`;
    const warehouse = warehouseWith({ 'a.m': model(header, rows) });
    await warehouse.write('raw.events', events([1]));
    const { ok, 'a.m': result } = await warehouse.build();
    expect(ok).toBe(violations === 0);
    expect(result.checks ?? []).toMatchObject(name ? [{ name, violations, line: 2 }] : []);
  });

  test.each(['amont > 0', 'amont > 0 and dt <= current_date', 'amont > random()'])(
    'an expect with an unknown column names it, a likely one and the line: %s',
    async (condition) => {
      const header = `checks:\n  - not_null: amount\n  - expect: ${condition}`;
      const rows = `select 1 as amount, date '2026-03-01' as dt`;
      const { 'a.m': result } = await warehouseWith({ 'a.m': model(header, rows) }).build();
      expect(result.error.code).toBe('SQL');
      expect(result.error.message).toBe(
        'a.m.sql:4: Referenced column "amont" not found in FROM clause!\nCandidate bindings: "amount"',
      );
    },
  );

  test('a failure shows the rows, commits nothing, and readers keep the last release', async () => {
    const warehouse = warehouseWith({ 'a.m': model('grain: [id]', 'from raw.ids') });
    await warehouse.write('raw.ids', 'select unnest([1, 2]) as id');
    await warehouse.build();
    const before = contents(`${warehouse.dir}/a/m/_delta_log`);
    await warehouse.write('raw.ids', 'select unnest([1, 1]) as id', 'all');
    const result = await warehouse.build();

    expect(result).toMatchObject({ ok: false, withheld: ['raw.ids'] });
    expect(result['a.m'].checks[0].rows).toEqual([{ id: 1 }, { id: 1 }]);
    expect(contents(`${warehouse.dir}/a/m/_delta_log`)).toEqual(before);
    expect(await warehouse.rows('from a.m union all from raw.ids order by 1')).toEqual([
      [1],
      [1],
      [2],
      [2],
    ]);
    for (const name of ['raw.ids', 'a.m'])
      expect(await warehouse.rows(`from ${name}`, { draft: true })).toEqual([[1], [1]]);
  });

  test('a grain without the partition column sees the old days', async () => {
    const warehouse = warehouseWith({ 'a.m': daily('from raw.events', 'grain: [id]') });
    await warehouse.write('raw.events', events([1]));
    await warehouse.build();
    await warehouse.write('raw.events', `select * replace ('e1' as id) from (${events([2])})`);
    expect((await warehouse.build())['a.m'].checks).toMatchObject([
      { partitions: [march(1), march(2)] },
    ]);
  });

  test('a warning is reported and published', async () => {
    const warehouse = warehouseWith({
      'a.m': daily('from raw.events', 'checks: [{ expect: x > 1, severity: warn }]'),
    });
    await warehouse.write('raw.events', events([1, 2]));
    expect(await warehouse.build()).toMatchObject({
      ok: true,
      'a.m': { checks: [{ violations: 2 }] },
    });
    expect(await check(warehouse.options())).toMatchObject({
      ok: true,
      checks: [{ violations: 2 }],
    });
    warehouse.models['a.m'] = daily('from raw.events', 'checks: [expect: x > 1]');
    expect((await check(warehouse.options())).ok).toBe(false);
  });

  test('references runs again when only the other side changes', async () => {
    const warehouse = warehouseWith({
      'a.m': daily('from raw.events', 'checks: [references: { id: raw.ids.id }]'),
    });
    await warehouse.write('raw.events', events([1, 2]));
    await warehouse.write('raw.ids', `select unnest(['e1', 'e2']) as id`);
    expect((await warehouse.build()).ok).toBe(true);
    await warehouse.write('raw.ids', `select 'e2' as id`, 'all');
    expect((await warehouse.plan())['a.m'].status).toBe('stale');
    expect(await warehouse.build()).toMatchObject({ ok: false, withheld: ['raw.ids'] });
  });

  test('references may point at a table that is made from this one', async () => {
    const warehouse = warehouseWith({
      'a.orders': daily('from raw.events', 'checks: [references: { id: a.ids.id }]'),
      'a.ids': 'select distinct id from a.orders where x = 1',
    });
    await warehouse.write('raw.events', events([1]));
    expect((await warehouse.build()).ok).toBe(true);
    expect((await warehouse.build())['a.orders'].status).toBe('fresh');
    await warehouse.write('raw.events', events([2], 2));
    expect((await warehouse.build())['a.orders'].status).toBe('failed');
    expect((await warehouse.build()).ok).toBe(false);
    expect(await warehouse.rows('select id from a.orders')).toEqual([['e1']]);
  });

  test('a failed reconciliation holds back what it compares, until it passes', async () => {
    const warehouse = warehouseWith({
      'a.all': 'select sum(x) as total from raw.events',
      'a.small': 'select sum(x) as total from raw.events where x < 5',
      'dq.same': model(
        'checks: [expect: a = b]',
        'select l.total as a, r.total as b from a."all" l, a.small r',
      ),
    });
    const totals = () => warehouse.rows('from a."all" union all from a.small');
    await warehouse.write('raw.events', events([1]));
    await warehouse.build();
    await warehouse.write('raw.events', events([2], 7));
    expect((await warehouse.build())['a.all'].status).toBe('built');
    expect(await totals()).toEqual([['1'], ['1']]);
    await warehouse.build({ select: ['+a.all'] });
    expect(await totals()).toEqual([['1'], ['1']]);

    await warehouse.write('raw.events', events([2], 2), [march(2)]);
    await warehouse.build();
    expect(await totals()).toEqual([['3'], ['3']]);
  });
});
