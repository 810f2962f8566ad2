import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeCsv } from '../csv-file.js';
import { calendarFrom, checkRange } from '../options.js';
import { randomFrom } from '../random.js';
import { DAYS_IN_TRANSIT, deliveriesOf, type Delivery } from './events.js';
import { emptyPopulation, liveDay, type Population } from './people.js';
import { DAY, timeFormat } from './time.js';

/** What to generate. Equal options give equal bytes. */
export interface ProductOptions {
  /** The folder to write into. */
  readonly output: string;
  /** The first day. The default is 2026-03-01. */
  readonly start?: string;
  /** The default is 60. */
  readonly days?: number;
  /** Each day. The default is 1,000. One user signs up for every 50. */
  readonly events?: number;
  readonly seed?: number;
}

/** What the folder holds. It is also written as `manifest.json`. */
export interface ProductManifest {
  readonly options: Required<Omit<ProductOptions, 'output'>>;
  /** The rows of each input. Those of `events` include repeats. */
  readonly rows: Readonly<Record<'events' | 'users' | 'subscriptions', number>>;
}

/**
 * Writes the inputs of the `product` template: a file of events for each day of receipt, and the
 * last night's dumps. Days that the folder already has from the same options are left untouched.
 */
export async function generateProduct(given: ProductOptions): Promise<ProductManifest> {
  const { output, start = '2026-03-01', days = 60, events = 1000, seed = 42 } = given;
  const options = { start, days, events, seed };
  const dayAt = calendarFrom(start);
  checkRange('days', days, 1, 10_000);
  checkRange('events', events, 50, 500_000);
  checkRange('seed', seed, 0, Number.MAX_SAFE_INTEGER);
  const fileOf = (day: number) => join(output, 'events', `${dayAt(day)}.jsonl`);
  if (existsSync(fileOf(days)))
    throw new RangeError(`${output} has events after ${dayAt(days - 1)}: use an empty folder`);

  const manifestFile = join(output, 'manifest.json');
  const kept = await keptDays(manifestFile, options, fileOf);
  await mkdir(join(output, 'events'), { recursive: true });
  // If this run is cut short, the old manifest must not vouch for files that it overwrote.
  if (kept.days === 0) await rm(manifestFile, { force: true });

  const format = timeFormat(dayAt);
  const people = emptyPopulation();
  let inTransit: Delivery[] = [];
  let lines = kept.lines;
  for (let day = 0; day < days; day++) {
    // People and events draw from separate streams, so old days can be lived without their events.
    const visits = liveDay(people, day, events, randomFrom(seed, day, 0));
    if (day < kept.days - DAYS_IN_TRANSIT) continue;
    const random = randomFrom(seed, day, 1);
    const sent = inTransit.concat(deliveriesOf({ day, visits, events, random, format }));
    const midnight = (day + 1) * DAY;
    inTransit = sent.filter(({ receivedAt }) => receivedAt >= midnight);
    if (day < kept.days) continue;
    const received = sent
      .filter(({ receivedAt }) => receivedAt < midnight)
      .sort((a, b) => a.receivedAt - b.receivedAt);
    await writeFile(fileOf(day), received.map(({ line }) => `${line}\n`).join(''));
    lines += received.length;
  }

  const rows = { events: lines, ...writeDumps(output, people, dayAt, format) };
  await writeFile(manifestFile, `${JSON.stringify({ options, rows }, null, 2)}\n`);
  return { options, rows };
}

/** The days that an earlier run wrote just as this one would, and their number of lines. */
async function keptDays(
  manifestFile: string,
  wanted: ProductManifest['options'],
  fileOf: (day: number) => string,
): Promise<{ days: number; lines: number }> {
  const none = { days: 0, lines: 0 };
  try {
    const { options, rows } = JSON.parse(await readFile(manifestFile, 'utf8')) as ProductManifest;
    const isSame = (['start', 'events', 'seed'] as const).every(
      (key) => options[key] === wanted[key],
    );
    if (!isSame || options.days > wanted.days) return none;
    for (let day = 0; day < options.days; day++) if (!existsSync(fileOf(day))) return none;
    return { days: options.days, lines: rows.events };
  } catch {
    // With no manifest that can be read, every day is written.
    return none;
  }
}

function writeDumps(
  output: string,
  people: Population,
  dayAt: (day: number) => string,
  format: (time: number) => string,
) {
  const users = writeCsv(
    join(output, 'users.csv'),
    'user_id,signed_up_at,country,plan,last_seen',
    (add) => {
      for (const { id, signedUpAt, country, period, lastSeen } of people.users) {
        const plan = period?.plan.name ?? 'free';
        add(`${id},${format(signedUpAt)},${country},${plan},${format(lastSeen)}`);
      }
    },
  );
  const subscriptions = writeCsv(
    join(output, 'subscriptions.csv'),
    'subscription_id,user_id,plan,monthly_price,started_on,ended_on',
    (add) => {
      people.periods.forEach(({ userId, plan, started, ended }, index) => {
        const endedOn = ended === undefined ? '' : dayAt(ended);
        add(`${index + 1},${userId},${plan.name},${plan.price},${dayAt(started)},${endedOn}`);
      });
    },
  );
  return { users, subscriptions };
}
