/**
 * Random SELECTs in the shapes of everyday SQL: time, keys, dimensions and totals, and near misses
 * of each. All give the columns of {@link COLUMNS}, so they nest, and none leaves a tie to chance.
 */
import type { chooser } from './random-models.js';

type Chooser = ReturnType<typeof chooser>;

const COLUMNS = { dt: 'date', ts: 'timestamptz', k: 'text', id: 'bigint', x: 'bigint' };

/** All but UTC change their clocks among the rows' days, and Santiago does so at midnight. */
export const ZONES = ['UTC', 'Europe/Berlin', 'UTC', 'America/Santiago', 'Pacific/Auckland'];

/** The last is a dimension. It and `raw.flat` have no partitions. */
export const SOURCES = ['raw.a', 'raw.b', 'raw.flat', 'raw.dim'];
export const isPartitioned = (name: string): boolean => SOURCES.indexOf(name) < 2;

/** A source's row. No model reads `note`. */
export type Event = Record<keyof typeof COLUMNS | 'note', string | number | null>;

const HOUR_MS = 3_600_000;

/** An instant near the end of a week, a month and a quarter, or a month before that. */
export function randomTime({ int, pick }: Chooser): Date {
  const day = Date.UTC(2026, pick([2, 2, 2, 2, 1]), int(27, 37));
  const hour = pick([0, 3, 11, 22, 23, int(0, 23)]);
  return new Date(day + hour * HOUR_MS + pick([0, 0, 10, 50]) * 60_000);
}

/** @param isTidy Whether `dt` and `ts` are NULL only together. */
export function randomEvent(choose: Chooser, isTidy = false): Event {
  const { int, pick } = choose;
  const orNull = <T>(value: T) => (int(0, 11) === 0 ? null : value);
  const time = randomTime(choose);
  const received = new Date(time.getTime() + pick([0, 0, 0, 50]) * HOUR_MS);
  const dt = orNull(received.toISOString().slice(0, 10));
  return {
    dt,
    ts: isTidy ? dt && time.toISOString() : orNull(time.toISOString()),
    k: orNull(pick([...'pqrstuvw'])),
    id: orNull(int(1, 14)),
    x: int(1, 9),
    note: pick(['old', 'new']),
  };
}

/** A `SELECT` of these rows. */
export function eventsSql(rows: readonly Event[]): string {
  const types = Object.entries({ ...COLUMNS, note: 'text' });
  const list = types.map(([name, type]) => `(e ->> '${name}')::${type} as ${name}`);
  return `select ${list.join(', ')} from unnest('${JSON.stringify(rows)}'::json[]) as t(e)`;
}

/** The SQL as it reads at an instant, with no call of the clock. */
export function atTime(sql: string, now: Date): string {
  const instant = `timestamptz '${now.toISOString()}'`;
  return sql.replace(/current_date/g, `(${instant})::date`).replace(/now\(\)/g, instant);
}

export const FAMILIES = ['time', 'clock', 'keys', 'dimensions', 'totals', 'misses'] as const;
export type Family = (typeof FAMILIES)[number];

const ALL = 'dt, ts, k, id, x';

/** A select with the given columns. The others are NULL. */
function select(given: Partial<typeof COLUMNS>, rest: string): string {
  const list = Object.entries(COLUMNS).map(
    ([name, type]) => `(${given[name] ?? 'null'})::${type} as ${name}`,
  );
  return `select ${list.join(', ')} from ${rest}`;
}

/** A select of each row's own columns, but for the given ones. */
const each = (given: Partial<typeof COLUMNS>, rest: string, of = '') =>
  select(
    { ...Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, of + name])), ...given },
    rest,
  );

/** A select over an aggregate whose list names some of the columns. */
function grouped(list: Partial<typeof COLUMNS>, rest: string, by = 'group by all'): string {
  const items = Object.entries(list).map(([name, sql]) => `${sql} as "${name}'"`);
  const names = Object.fromEntries(Object.keys(list).map((name) => [name, `"${name}'"`]));
  return select(names, `(select ${items.join(', ')} from ${rest} ${by})`);
}

/** @param tables What it may read, apart from `raw.dim`. */
export function randomShape(
  choose: Chooser,
  tables: readonly string[],
  depth: number,
  family: Family = choose.pick(FAMILIES),
): string {
  const { int, pick } = choose;
  // Shapes of one family keep more proofs alive than a mixture does.
  const inner = () => pick([family, family, 'keys', 'dimensions', pick(FAMILIES)] as const);
  let nested = 0;
  const input = () =>
    depth > 1 && (nested++ === 0 || int(0, 3) === 0)
      ? `(${randomShape(choose, tables, depth - 1, inner())})`
      : pick(tables);
  const dim = () =>
    pick([
      'raw.dim',
      'raw.dim',
      `(${each({}, 'raw.dim where x > 2')})`,
      `(${each({}, `raw.dim where k in ('p', 'q', 'r')`)})`,
      `(${grouped({ k: 'k', id: 'min(id)', dt: 'min(dt)', x: 'sum(x)' }, pick(['raw.dim', ...tables]))})`,
    ]);
  const key = pick(['k', 'k', 'id']);
  const other = key === 'k' ? 'id' : 'k';
  const equals = () => pick(['=', '=', '=', 'is not distinct from']);
  const sameKey = () => `l.${key} ${equals()} r.${key}`;
  const zone = () => pick(['America/New_York', 'Asia/Tokyo', 'Europe/Berlin', 'UTC']);
  const day = (of = '') =>
    pick([
      `${of}ts::date`,
      `date_trunc('${pick(['day', 'week', 'month'])}', ${of}ts)::date`,
      `time_bucket(interval ${pick(['1 day', '6 hour', '5 hour', '7 day', '2 day', '1 month'])}, ${of}ts)::date`,
      `(${of}ts at time zone '${zone()}')::date`,
      `(${of}ts - interval ${pick(['4 hour', '1 day', '1 month'])})::date`,
      `(${of}dt + interval 1 month)::date`,
      `${of}dt`,
    ]);
  const span = () => `interval ${pick(['30 minute', '20 hour', '2 day', '1 month'])}`;
  const today = () => pick(['current_date', 'current_date - 2', 'now()', `now() - ${span()}`]);
  const both = 'coalesce(l.x, 0) + 10 * coalesce(r.x, 0)';
  const perLeft = (rest: string) =>
    grouped({ dt: 'l.dt', ts: 'l.ts', k: 'l.k', id: 'l.id', x: `sum(${both})` }, rest);
  const daily = () => `(${grouped({ dt: pick(['dt', 'dt', day()]), x: 'sum(x)' }, input())})`;
  const total = () =>
    pick([
      'sum(x)',
      'count(*)',
      'count(id) + min(x) * max(x)',
      `count(*) filter (k = 'p')`,
      'sum(x) // count(*)',
      'count(distinct id)',
    ]);

  const shapes: Record<Family, (() => string)[]> = {
    time: [
      () => each({ dt: day() }, input()),
      () => grouped({ dt: day(), k: 'k', x: total() }, input()),
      () =>
        grouped({ k: `strftime(${pick(['dt', 'ts'])}, '%Y-%m')`, id: 'id', x: total() }, input()),
      () => grouped({ ts: `date_trunc('${pick(['hour', 'day'])}', ts)`, x: total() }, input()),
      () => each({ ts: `ts at time zone '${zone()}'` }, input()),
      () =>
        each(
          {
            dt: pick(['dt', 'ts::date']),
            x: `sum(x) over (${pick(['', 'partition by k'])} order by ts ${pick(['', 'desc'])} range ${span()} preceding)`,
          },
          input(),
        ),
      () =>
        grouped(
          { dt: day('l.'), ts: 'l.ts', k: 'l.k', x: `sum(${both})` },
          `${input()} l ${pick(['', 'left'])} join ${input()} r
           on r.ts between l.ts - ${span()} and l.ts ${pick(['', `and ${sameKey()}`])}`,
        ),
      () => {
        const months = () =>
          `(${grouped({ dt: `date_trunc('month', dt)`, k: 'k', x: 'sum(x)' }, input())})`;
        const on = 'r.dt = l.dt - interval 1 month and l.k = r.k';
        return each({ x: both }, `${months()} l left join ${months()} r on ${on}`, 'l.');
      },
      () => perLeft(`${input()} l left join ${input()} r on ${day('l.')} = ${day('r.')}`),
      () =>
        grouped({ dt: 'dt', k: 'k', x: 'sum(x) + grouping(k)' }, input(), 'group by dt, rollup(k)'),
    ],
    clock: [
      () =>
        each(
          {},
          `${input()} where ${pick(['dt', 'ts', day()])} ${pick(['<', '<=', '>', '>=', '<>'])} ${today()}`,
        ),
      () => each({}, `${input()} where dt between current_date - 4 and current_date`),
      () => each({ x: `if(${pick(['dt', 'ts'])} < ${today()}, x, -x)` }, input()),
      () =>
        grouped({ dt: 'dt', x: `count(*) filter (${pick(['dt', 'ts'])} < ${today()})` }, input()),
      () => {
        const start = pick([`date '2026-03-25'`, 'current_date - 5']);
        const series = `${pick(['range', 'generate_series'])}(${start}, current_date, interval ${pick([1, 1, 2])} day)`;
        const spine = pick([
          `select d::date as dt from ${series} t(d)`,
          `select unnest(${series})::date as dt`,
        ]);
        return grouped(
          { dt: 'l.dt', x: 'count(r.x)' },
          `(${spine}) l left join ${input()} r on r.dt between l.dt - ${int(0, 2)} and l.dt`,
        );
      },
    ],
    keys: [
      () =>
        each(
          {},
          `(from ${input()} qualify row_number() over (partition by ${key} order by ${ALL}) = 1)`,
        ),
      () =>
        each({}, `(select distinct on (${key}) ${ALL} from ${input()} order by x desc, ${ALL})`),
      () => {
        const over = `over (partition by ${key} order by ts)`;
        const starts = `select ${ALL}, coalesce(ts - lag(ts) ${over} > interval 20 hour, true) as starts from ${input()}`;
        return grouped(
          { [key]: key, dt: 'min(ts)::date', ts: 'min(ts)', x: 'sum(x)' },
          `(select *, sum(starts::int) ${over} as session from (${starts}))`,
          `group by ${key}, session`,
        );
      },
      () =>
        grouped(
          {
            [key]: key,
            [other]: `first(${other} order by ${ALL})`,
            dt: pick(['min(dt)', 'max(ts)::date']),
            x: pick([total(), 'floor(median(x))']),
          },
          input(),
        ),
      () => each({ x: `sum(x) over (partition by ${key} order by dt)` }, input()),
      () =>
        each(
          { ts: 'r.ts' },
          `${input()} l asof ${pick(['', 'left'])} join ${input()} r on l.${key} = r.${key} and l.ts >= r.ts`,
          'l.',
        ),
      () =>
        each(
          {},
          `${input()} l where ${pick(['not', ''])} exists (from ${input()} r where ${sameKey()} and r.ts < l.ts)`,
        ),
      () =>
        each(
          { x: `(select count(*) from ${input()} r where ${sameKey()} and r.x < l.x)` },
          `${input()} l`,
        ),
      () => {
        const changes = grouped({ [key]: key, ts: 'ts', x: 'max(x)' }, input());
        const spans = `select *, lead(ts) over (partition by ${key} order by ts) as until from (${changes})`;
        const during = 'l.ts >= r.ts and (l.ts < r.until or r.until is null)';
        return each(
          { x: both },
          `${input()} l left join (${spans}) r on ${sameKey()} and ${during}`,
          'l.',
        );
      },
      () =>
        grouped(
          { [key]: `coalesce(l.${key}, r.${key})`, dt: 'min(l.dt)', x: `sum(${both})` },
          `${input()} l full join ${input()} r on ${sameKey()}`,
        ),
      () =>
        `(${each({}, input())}) ${pick(['union', 'union all', 'except'])} (${each({}, input())})`,
      () =>
        each(
          {},
          `${input()} where ${pick([`k in ('p', 'q', 'r')`, 'id = 3', 'k is not null', 'k is null or x > 4'])}`,
        ),
      () => each({ x: 'list_sum(list_transform([1, 2], lambda n: n * x))' }, input()),
    ],
    dimensions: [
      () =>
        each(
          { x: both },
          `${input()} l ${pick(['left', 'left', ''])} join ${dim()} r on ${sameKey()}`,
          'l.',
        ),
      () =>
        each({ [other]: `r.${other}` }, `${input()} l left join ${dim()} r using (${key})`, 'l.'),
      () =>
        grouped(
          { dt: 'l.dt', [other]: `r.${other}`, x: `sum(${both})` },
          `${input()} l left join ${dim()} r on ${sameKey()}`,
        ),
      () =>
        grouped(
          { dt: 'r.dt', id: 'l.dt - r.dt', x: `count(distinct l.${key})` },
          `${input()} l join ${dim()} r on ${sameKey()}`,
        ),
      () =>
        each(
          {},
          `${input()} where ${key} ${pick(['in', 'not in'])} (select ${key} from ${dim()} where x > 4 and ${key} is not null)`,
        ),
      () =>
        each({}, `${input()} l ${pick(['semi', 'anti'])} join ${dim()} r on ${sameKey()}`, 'l.'),
      () =>
        each(
          { x: `${both} + 100 * coalesce(m.x, 0)` },
          `${input()} l left join ${dim()} r on l.k ${equals()} r.k left join ${pick([dim(), 'raw.flat'])} m
           on ${pick(['r.id', 'coalesce(r.id, l.id)'])} ${equals()} m.id`,
          'l.',
        ),
      () => each({ x: `(select max(x) from ${dim()} r where ${sameKey()})` }, `${input()} l`),
      () => each({ x: both }, `${input()} l left join ${dim()} r on r.dt = ${day('l.')}`, 'l.'),
    ],
    totals: [
      () => each({ x: 'sum(x) over (order by dt)' }, daily()),
      () => each({ x: 'x - lag(x) over (order by dt)' }, daily()),
      () =>
        grouped(
          { dt: 'dt', k: 'k', x: '1000 * count(*) // sum(count(*)) over ()' },
          input(),
          'group by 1, 2',
        ),
      () =>
        grouped(
          { [key]: key, x: total() },
          input(),
          pick(['group by all', 'group by 1 having count(*) > 1']),
        ),
      () => grouped({ x: total(), dt: 'max(dt)', ts: 'min(ts)' }, input(), ''),
      () => grouped({ k: 'k', x: total() }, input(), 'group by k order by 2 desc, 1 limit 3'),
      () => grouped({ k: 'k', id: 'id % 2', x: total() }, input(), 'group by rollup (k, id % 2)'),
      () =>
        grouped(
          { k: 'r.k', x: pick([`sum(${both})`, 'count(id) + 100 * count(r.id)']) },
          `${input()} l left join ${dim()} r using (id)`,
        ),
      () =>
        grouped(
          {
            id: 'id',
            x: pick(['count(*) + countif(id > 3)', 'count(*) + len(json_group_array(id))']),
          },
          input(),
          'group by id order by 1 limit 9',
        ),
      () => select({ x: 'count(*)' }, `(select distinct ${key} from ${input()})`),
      () => `with days as ${daily()} ${each({ x: 'x - (select max(x) from days)' }, 'days')}`,
    ],
    misses: [
      () => each({ x: 'sum(x) over (partition by k) + count(*) over (partition by id)' }, input()),
      () =>
        each(
          { x: 'sum(x) over (partition by id)' },
          `(${each({ x: 'sum(x) over (partition by k)' }, input())})`,
        ),
      () => each({ k: `translate(k, 'pqr', 'sss')`, id: 'id // 2' }, input()),
      () =>
        each(
          { x: `sum(x) over (partition by ${pick(['id % 3', `k < 's'`, `coalesce(k, 'p')`])})` },
          input(),
        ),
      () =>
        perLeft(
          `${input()} l left join ${input()} r on ${pick(['l.id = r.id + 1', 'l.id = r.x', 'l.k = r.k or l.id = r.id'])}`,
        ),
      () =>
        each(
          {},
          `${input()} where ${key} not in (select ${key} from ${pick([dim(), input()])} where x > 6)`,
        ),
      () => each({ x: `(${key} in (select ${key} from ${dim()} where x > 7))::int` }, input()),
      () => each({ x: '((k, id) not in (select k, id from raw.dim where x > 6))::int' }, input()),
      () => each({ x: `rank() over (order by ${key})` }, input()),
      () =>
        each(
          { x: 'rank() over (order by x)' },
          `(${grouped({ [key]: key, x: 'sum(x)' }, input())})`,
        ),
      () => grouped({ dt: 'dt', k: 'k', x: 'sum(x)' }, input(), 'group by cube (dt, k)'),
      () =>
        each({ x: both }, `${input()} l left join ${dim()} r on ${sameKey()} and l.x > 3`, 'r.'),
      () => each({ x: 'x + (current_date - dt)' }, input()),
    ],
  };
  return pick(shapes[family])();
}
