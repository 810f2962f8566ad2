import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, folder } from '#testing/files';
import { generateProduct } from '../src/index.js';

const DAY_MS = 86_400_000;

async function generate(options, output = folder()) {
  await generateProduct({ output, events: 500, ...options });
  return output;
}

const linesOf = (path: string) => readFileSync(path, 'utf8').trim().split('\n');
const dump = (output: string, name: string) =>
  linesOf(join(output, `${name}.csv`))
    .slice(1)
    .map((line) => line.split(','));

test('adding days leaves earlier files alone, and gives what one run gives', async () => {
  const output = await generate({ days: 1 });
  const first = join(output, 'events/2026-03-01.jsonl');
  utimesSync(first, 1000, 1000);
  for (const days of [2, 9, 9, 10, 14]) await generate({ days }, output);
  expect(statSync(first).mtimeMs).toBe(1_000_000);
  expect(contents(output)).toEqual(contents(await generate({ days: 14 })));
});

test('another seed or a missing file makes it write every day again', async () => {
  const wanted = contents(await generate({ days: 3 }));
  const output = await generate({ days: 3, seed: 1 });
  expect(contents(output)).not.toEqual(wanted);
  expect(contents(await generate({ days: 3 }, output))).toEqual(wanted);
  rmSync(join(output, 'events/2026-03-02.jsonl'));
  expect(contents(await generate({ days: 3 }, output))).toEqual(wanted);
});

test('it refuses bad options, and dumps that would be older than the events', async () => {
  await expect(generate({ events: 49 })).rejects.toThrow('events must be');
  await expect(generate({ start: '2026-02-30' })).rejects.toThrow('start must be');
  const output = await generate({ days: 3 });
  await expect(generate({ days: 2 }, output)).rejects.toThrow('has events after 2026-03-02');
});

test('events are late and repeated as promised, and agree with the dumps', async () => {
  const output = folder();
  const { rows } = await generateProduct({ output, days: 80, events: 1000 });
  const received = readdirSync(join(output, 'events')).flatMap((file) =>
    linesOf(join(output, 'events', file)).map((line) => ({ ...JSON.parse(line), file })),
  );
  expect(received).toHaveLength(rows.events);
  expect(received.filter((each) => each.file !== `${each.received_at.slice(0, 10)}.jsonl`)).toEqual(
    [],
  );

  const events = [...new Map(received.toReversed().map((each) => [each.id, each])).values()];
  const delays = events.map(({ ts, received_at }) => Date.parse(received_at) - Date.parse(ts));
  expect(events.length / 80_000).toBeCloseTo(1, 2);
  expect((100 * (received.length - events.length)) / events.length).toBeCloseTo(1, 0);
  expect((100 * delays.filter((ms) => ms > 60_000).length) / events.length).toBeCloseTo(1, 0);
  expect(delays.filter((ms) => ms < 0 || ms > 3 * DAY_MS)).toEqual([]);

  const signedUp = new Map(dump(output, 'users').map(([id, time]) => [Number(id), time]));
  const known = events.filter(({ user_id }) => user_id !== null);
  expect(signedUp.size / (80 * 20)).toBeCloseTo(1, 0.8);
  expect(known.filter(({ user_id, ts }) => !(ts >= signedUp.get(user_id)))).toEqual([]);
  const active = new Set(known.filter(({ ts }) => ts >= '2026-05-19').map((each) => each.user_id));
  expect(active.size).toBeGreaterThan(120);
  expect(active.size).toBeLessThan(200);

  // A user's periods follow one another, and only the last may be open.
  const endOf = new Map();
  const periods = dump(output, 'subscriptions');
  for (const [, user, , , started, ended] of periods) {
    expect(started >= (endOf.get(user) ?? '') && (ended || 'open') > started).toBe(true);
    endOf.set(user, ended || 'open');
  }
  expect(periods.length).toBeGreaterThan(endOf.size);
  const paying = dump(output, 'users').filter(([, , , plan]) => plan !== 'free');
  expect(paying).toHaveLength([...endOf.values()].filter((end) => end === 'open').length);
});
