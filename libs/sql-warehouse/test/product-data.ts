/** Events and users with the shape of a product's: each day has new users, and older ones fade. */
import { warehouseWith } from './support.js';

/** Of each day, 120 events of 12 users. Most were there the day before too, and user 1 always is. */
export const eventsOn = (days: readonly string[]) => `
  select ts::date as dt, 1000 * d + n as id, if(n % 12 = 11, 1, 4 * d + n % 12) as user_id, ts, ts as received_at,
    ['view', 'click', 'buy'][n % 3 + 1] as event, ['fr', 'de', 'jp', 'us'][n % 4 + 1] as country,
    n % 7 as amount, 'first.json' as _file, n as _row
  from (
    select day::date - date '2026-01-01' as d, n, day::timestamptz + to_minutes(11 * n + 30) as ts
    from unnest([${days.map((day) => `'${day}'`)}]) as t(day), range(120) as r(n))`;

/** One more event of 5 March, from user 254, who was there from the 3rd to the 5th. */
export const LATE_ROW = `
  select * replace (id + 500 as id, ts + interval 3 minute as ts, amount + 6 as amount)
  from (${eventsOn(['2026-03-05'])}) where _row = 50`;

const USERS = `
  select n as user_id, 'free' as plan, date '2026-01-01' + (n // 4 - 2)::int as signed_up,
    false as is_staff, date '2026-03-01' as last_seen
  from range(400) as r(n)`;

const HISTORY = ['01-15', '02-15', ...[...'123456789'].map((day) => `03-0${day}`)];

/** A warehouse with `raw.e` up to 9 March, and `raw.users`. */
export async function productWith(models: Record<string, string>, settings = {}) {
  const warehouse = warehouseWith(models, settings);
  await warehouse.write('raw.e', eventsOn(HISTORY.map((day) => `2026-${day}`)));
  await warehouse.write('raw.users', USERS);
  return warehouse;
}
