import { withEngine } from '@mw/partitioned-store/duckdb';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bindModel } from '../src/model/bind.js';
import { parseModel } from '../src/model/parse-model.js';
import { reachOn } from '../src/plan/explain.js';
import { apply, earliest, latest } from '../src/plan/reach/day-map.js';

const columns = [
  { name: 'dt', type: 'date' },
  { name: 'k', type: 'string' },
  { name: 'x', type: 'integer' },
  { name: 'other', type: 'date' },
];
const TABLES = new Map([
  ...['r.a', 'r.b', 'r.c'].map((name) => [name, { columns, partitionBy: ['dt'] }] as const),
  ['r.dim', { columns, partitionBy: [] }],
  ['r.by_k', { columns, partitionBy: ['k'] }],
]);

function reachOf(select: string, partition = 'dt') {
  const text = `/*--- partition: ${partition} ---*/ ${select}`;
  return withEngine({}, (engine) =>
    engine.session(async (session) => {
      const model = await parseModel(session, { name: 'm.m', text }, new Set(TABLES.keys()));
      const inputs = new Map([...TABLES].filter(([name]) => model.statement.tables.has(name)));
      const binding = await bindModel(session, model, inputs, 0);
      return [...inputs.keys()].map((input) => reachOn({ model, binding }, input));
    }),
  );
}

const words = async (...args) =>
  (await reachOf(...args))
    .map(({ reach }) => reach)
    .join(' | ')
    .replaceAll('the same partition', 'same');

describe('proved', () => {
  test.each([
    ['from r.a where x > 1 order by k', 'same'],
    ['with t(d, y) as (select dt, x from r.a) select d as dt, y from (from t)', 'same'],
    ['select dt + 2 as dt from r.a', 'day -2'],
    ['select (dt - interval 1 week)::date as dt from r.a', 'day +7'],
    [`select date_trunc('week', dt) as dt, sum(x) from r.a group by 1`, 'the same week'],
    [
      `select date_trunc('quarter', dt)::date as dt, sum(x) from r.a group by all`,
      'the same quarter',
    ],
    [`select distinct date_trunc('year', dt) as dt from r.a`, 'the same year'],
    ['select distinct on (dt, k) * from r.a order by x', 'same'],
    ['from r.a qualify rank() over (partition by k, dt order by x) = 1', 'same'],
    [
      `select dt, sum(x) over (partition by date_trunc('month', dt) order by dt) from r.a`,
      'the same month',
    ],
    [
      'select dt, sum(x) over (order by dt range 6 preceding), max(x) over (order by dt desc range 2 preceding) from r.a',
      'days -6 to +2',
    ],
    [
      'select dt, sum(s) over (order by dt range 2 preceding) from (select dt + 1 as dt, sum(x) over (order by a.dt range 3 preceding) s from r.a)',
      'days -6 to -1',
    ],
    ['select dt, unnest([1, 2]) from r.a, unnest([x]) t(y), range(3)', 'same'],
    [`pivot r.a on k in ('p', 'q') using sum(x) group by dt`, 'same'],
    [
      'select dt from r.a union select dt + 1 from r.b union all select dt + 7 from r.a',
      'same and day -7 | day -1',
    ],
    ['select dt from r.a except select dt from r.b', 'same | same'],
    [
      'select a.dt from r.a join r.b using (dt, k) join r.dim using (k) cross join (values (1))',
      'same | same | the rows that match on k',
    ],
    ['select b.dt from r.a, r.b where b.dt = a.dt + 1', 'day -1 | same'],
    [
      'select a.dt from r.a left join r.b on b.dt > a.dt - 7 and b.dt <= a.dt',
      'same | days -6 to 0',
    ],
    ['select a.dt from r.a join r.b on a.dt - b.dt between 1 and 3', 'same | days -3 to -1'],
    [
      `select a.dt from r.a join r.b on date_diff('day', a.dt, b.dt) between 0 and 2`,
      'same | days 0 to +2',
    ],
    [
      `select a.dt from r.a join r.b on b.dt between date_trunc('month', a.dt) and a.dt`,
      'same | at most days -30 to 0',
    ],
    ['select b.dt from r.a right join r.b on a.dt = b.dt', 'same | same'],
    ['select dt from r.a full join r.b using (dt) full join r.c using (dt)', 'same | same | same'],
    [
      'select coalesce(y.dt + 1, t.dt) as dt from r.a t full join r.b y on t.dt - 1 = y.dt',
      'same | day -1',
    ],
    [
      'select dt from r.a semi join r.b using (dt) anti join r.c on c.dt = a.dt - 1',
      'same | same | day -1',
    ],
    [
      'from r.a where not exists (from r.b where b.k = a.k and b.dt between a.dt - 3 and a.dt)',
      'same | days -3 to 0',
    ],
    ['from r.a where dt in (select dt from r.b)', 'same | same'],
    ['select dt, (select count(*) from r.b where b.dt = a.dt) from r.a', 'same | same'],
    [
      'select a.dt, sum(a.x) over (partition by b.dt) from r.a join r.b on a.dt = b.dt',
      'same | same',
    ],
    ['select dim.dt from r.dim left join r.a on a.dt = dim.dt', 'same | the same day of dt'],
    ['select a.dt from r.a join r.b on b.dt = a.other', 'same | the rows that match on dt'],
    [
      'select dt, sum(x) over (order by dt range interval 1 month preceding) from r.a',
      'at most days -31 to 0',
    ],
    ['select dt + interval 1 month as dt from r.a', 'at most days -31 to -28'],
    ['select other as dt from r.a', 'the same day of other'],
    [
      'select a.dt from r.a join r.a b using (k)',
      'the same day of dt and the rows that match on k',
    ],
    ['select dt, k, sum(x) from r.a group by dt, rollup (k)', 'same'],
  ])('%s', async (select, expected) => expect(await words(select)).toBe(expected));

  test('a partition that is text', async () => {
    expect(await words('select k, sum(x) from r.by_k group by k', 'k')).toBe('same');
    expect(await words('select lower(k) as k from r.by_k', 'k')).toBe('all');
  });
});

describe('not proved, with the construct and its line', () => {
  test.each([
    ['select dt,\nlag(x) over (order by dt range 1 preceding) from r.a', 'the window of lag'],
    [
      'select dt, sum(x) over (partition by dt) as a,\nsum(x) over (order by dt rows 6 preceding) as b from r.a',
      'the window of sum',
    ],
    ['select dt,\nsum(x) over (order by dt) from r.a', 'the window of sum'],

    ['from r.a\nlimit 5', 'LIMIT'],
    ['select dt, sum(x) from r.a\ngroup by rollup (dt)', 'ROLLUP'],
    ['select min(dt) as dt from r.a\ngroup by k', 'GROUP BY without'],
    ['select dt, x / (\nselect sum(x) from r.a) from r.a', 'an aggregate over all rows'],
    ['select\ndt + x as dt from r.a', 'computed'],

    ['select a.dt from r.a\njoin r.a b on b.dt <= a.dt', 'a join that does not tie'],
    ['select a.dt from r.a\njoin r.a b on b.dt = a.dt or b.k = a.k', 'a join that does not tie'],
    ['select a.dt from r.a\nasof join r.a b on a.dt > b.dt', 'a join that does not tie'],
    ['select b.dt from r.a\nleft join r.a b on b.dt = a.dt', 'nullable side'],
    ['select a.dt from r.a\nfull join r.a b on b.dt = a.dt', 'nullable side'],
    ['select\ncoalesce(a.dt, b.dt) as dt from r.a full join r.a b on b.dt = a.dt + 1', 'computed'],
    ['from r.a where dt not in\n(select dt + 1 from r.a)', 'a subquery'],
    [`from r.a where\nk collate nocase = 'x'`, 'COLLATE'],
    ['from r.a where\nx < random()', 'random'],
    ['select a.dt from\nr.a positional join r.a b', 'POSITIONAL JOIN'],
    ['with recursive t as (select dt from\nr.a union select dt from t) from t', 'recursive'],
  ])('%s', async (select, because) => {
    expect(await reachOf(select)).toEqual([
      { input: 'r.a', reach: 'all', because: expect.stringContaining(because), line: 2 },
    ]);
  });
});

test('earliest and latest invert any map of days', () => {
  const unit = fc.constantFrom('week', 'month', 'quarter', 'year');
  const plain = fc.array(
    fc.oneof(
      fc.integer({ min: -40, max: 40 }),
      fc.record({ startOf: unit }),
      fc.record({ endOf: unit }),
      fc.record({ months: fc.integer({ min: -14, max: 14 }) }),
      fc.record({ monthsOrLater: fc.integer({ min: -14, max: 14 }) }),
    ),
    { maxLength: 3 },
  );
  const two = fc.tuple(plain, plain);
  const map = fc.oneof(
    plain,
    two.map((least) => [{ least }]),
    two.map((greatest) => [{ greatest }]),
  );
  fc.assert(
    fc.property(map, fc.integer({ min: -30_000, max: 30_000 }), (f, v) => {
      const first = apply(earliest(f), v);
      const last = apply(latest(f), v);
      return (
        apply(f, first) >= v &&
        apply(f, first - 1) < v &&
        apply(f, last) <= v &&
        apply(f, last + 1) > v
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});
