/**
 * Random SELECTs over tables of (dt date, k text, x bigint). Each gives those same columns, so
 * they nest, and none leaves a tie to chance.
 */
import fc from 'fast-check';

/** Seeded choices. */
export function chooser(seed: number) {
  const draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 5000 });
  let next = 0;
  const int = (min: number, max: number) => min + (draws[next++ % draws.length] % (max - min + 1));
  return { int, pick: <T>(items: readonly T[]): T => items[int(0, items.length - 1)] };
}

type Chooser = ReturnType<typeof chooser>;

/** Days around the end of a week, a month, a quarter and a year, with gaps. */
export function randomRows({ int, pick }: Chooser, count: number) {
  return Array.from({ length: count }, () => ({
    dt:
      int(0, 14) === 0
        ? null
        : new Date(Date.UTC(2025, 11, 22 + pick([int(0, 16), int(0, 16), int(35, 45)])))
            .toISOString()
            .slice(0, 10),
    k: pick(['p', 'p', 'q', null]),
    x: int(1, 9),
  }));
}

/** @param tables Partitioned by dt. There is also `raw.dim`, which is not. */
export function randomSelect(choose: Chooser, tables: readonly string[], depth = 2): string {
  const { int, pick } = choose;
  const input = () =>
    depth > 1 && int(0, 2) > 0 ? `(${randomSelect(choose, tables, depth - 1)})` : pick(tables);
  const unit = () => pick(['week', 'week', 'month', 'quarter', 'year']);
  const shifted = (day: string) =>
    pick([
      day,
      `${day} + ${int(1, 3)}`,
      `${day} - ${int(1, 3)}`,
      `(${day} - interval ${int(1, 3)} day)::date`,
    ]);
  const mapped = (day: string) =>
    pick([shifted(day), shifted(day), `date_trunc('${unit()}', ${shifted(day)})::date`]);
  const today = () =>
    pick([
      'current_date',
      'current_date',
      'today()',
      '(current_timestamp - interval 9 hour)::date',
    ]);
  const tie = () =>
    pick([
      'l.dt = r.dt',
      'l.dt is not distinct from r.dt',
      `${mapped('l.dt')} = ${mapped('r.dt')}`,
      `r.dt between l.dt - ${int(0, 4)} and ${shifted('l.dt')}`,
      `r.dt > ${mapped('l.dt')} and ${shifted('r.dt')} < l.dt + ${int(2, 5)}`,
      `l.dt - r.dt between ${int(-2, 0)} and ${int(0, 3)}`,
      `date_diff('day', l.dt, r.dt) between 0 and ${int(0, 3)}`,
      `r.dt between date_trunc('${unit()}', l.dt) and l.dt`,
      pick(['r.dt <= l.dt', 'l.k = r.k', `(l.dt = r.dt or l.x = r.x)`]),
    ]) + pick(['', '', ' and l.k = r.k', ' and l.x > 3', ' and r.x > 3']);
  const frame = () =>
    pick([
      `range interval ${int(1, 6)} days preceding`,
      `range between ${int(0, 3)} preceding and ${int(1, 3)} following`,
      `range between ${int(3, 5)} preceding and ${int(1, 2)} preceding`,
    ]);
  const over = () =>
    pick([
      'partition by dt',
      `partition by ${mapped('dt')}, k`,
      `partition by date_trunc('${unit()}', dt) order by dt`,
      `order by dt ${pick(['', 'desc', 'nulls first'])} ${frame()}`,
      `partition by k order by ${mapped('dt')} ${frame()}`,
    ]);
  const sum = 'sum(coalesce(l.x, 0) + 10 * coalesce(r.x, 0))';
  const joined = (dt: string, from: string) =>
    `select ${dt} as dt, l.k, ${sum} as x from ${from} group by all`;

  const provable = [
    () => `select * from ${input()} where x % 3 > 0`,
    () =>
      `with t (d, c, n) as (from ${input()}) select ${mapped('d')} as dt, c as k, n as x from t`,
    () =>
      `select ${mapped('dt')} as dt, k, sum(x) as x from ${input()} group by ${pick(['all', '1, 2'])}`,
    () => `select distinct ${mapped('dt')} as dt, k, x % 2 as x from ${input()}`,
    () => `select distinct on (${mapped('dt')}) * from ${input()} order by x, dt, k`,
    () => `select dt, k, sum(x) over (${over()}) + count(*) over (${over()}) as x from ${input()}`,
    () => `select dt, k, sum(x) over (${over()}) as x from ${input()}`,
    () => `from ${input()} qualify rank() over (partition by ${mapped('dt')} order by x) <= 2`,
    () =>
      `from ${input()} ${pick(['union', 'union all', 'except', 'intersect all'])} select ${mapped('dt')}, k, x from ${input()}`,
    () =>
      joined(
        pick(['l.dt', 'r.dt']),
        `${input()} l ${pick(['', 'left', 'right'])} join ${input()} r on ${tie()}`,
      ),
    () => joined('l.dt', `${input()} l, ${input()} r where ${tie()}`),
    () =>
      joined(
        'dt',
        `${input()} l full join ${input()} r using (dt) full join ${input()} m using (dt)`,
      ),
    () => {
      const [left, right] = [mapped('l.dt'), mapped('r.dt')];
      const key = pick([
        `coalesce(${left}, ${right})`,
        `coalesce(${right}, ${left})`,
        'coalesce(l.dt, r.dt)',
      ]);
      return joined(key, `${input()} l full join ${input()} r on ${left} = ${right} and l.k = r.k`);
    },
    () => `select l.* from ${input()} l ${pick(['semi', 'anti'])} join ${input()} r on ${tie()}`,
    () => `from ${input()} l where ${pick(['', 'not'])} exists (from ${input()} r where ${tie()})`,
    () =>
      `from ${input()} where dt ${pick(['in', 'not in'])} (select ${shifted('dt')} from ${input()} where x > 4)`,
    () =>
      `select dt, k, (x in (select x from ${input()} r where ${tie()}))::int as x from ${input()} l`,
    () => `select dt, k, (select count(*) from ${input()} r where ${tie()}) as x from ${input()} l`,
    () =>
      joined(
        'l.dt',
        `${input()} l ${pick(['join', 'left join'])} raw.dim r using (k) cross join (values (1), (2))`,
      ),
    () =>
      joined(
        'l.dt',
        `(select date '2025-12-25' + range::int as dt, 'c' as k, 1 as x from range(9)) l left join ${input()} r on ${tie()}`,
      ),
    () => `from ${input()} where ${mapped('dt')} ${pick(['<', '>='])} ${mapped(today())}`,
    () => `select dt, k, x + abs(date_diff('day', dt, ${mapped(today())})) as x from ${input()}`,
    () => `select dt + day(${today()})::int % 3 as dt, k, x from ${input()}`,
    () =>
      joined(
        'l.dt',
        `(select range::date as dt, 'c' as k, 1 as x from range(${today()} - 5, ${today()}, interval 1 day)) l left join ${input()} r on ${tie()}`,
      ),
    () => `select dt, k, u as x from ${input()}, unnest([x, 1]) as t(u)`,
  ];
  const fallingBack = [
    () => `select dt, k, lag(x) over (order by dt, k, x) as x from ${input()}`,
    () => `select dt, k, rank() over (order by dt ${frame()}) as x from ${input()}`,
    () => `select dt, k, sum(x) over (order by dt, k, x rows 6 preceding) as x from ${input()}`,
    () => `select dt, k, sum(x) over (order by dt) as x from ${input()}`,
    () => `from ${input()} order by x, dt, k limit 7`,
    () => `select dt, k, sum(x) as x from ${input()} group by rollup (k, dt)`,
    () => `select dt, k, 1000 * x // sum(x) over () as x from ${input()}`,
    () => `select min(dt) as dt, k, x from ${input()} group by all`,
    () => `select dt + (x % 3)::int as dt, k, x from ${input()}`,
    () => `select dt, k, (dt in (select dt from ${input()} where x > 6))::int as x from ${input()}`,
  ];
  const select = pick(int(0, 6) === 0 ? fallingBack : provable)();
  return `select dt::date as dt, k::text as k, (x % 1000003)::bigint as x from (${select})`;
}
