import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, folder } from '#testing/files';
import { generateAds } from '../src/index.js';

async function generate(options = {}) {
  const output = folder();
  const manifest = await generateAds({ output, days: 2, impressions: 20_000, ...options });
  const rows = (name: string) => {
    const [header, ...lines] = readFileSync(join(output, `ods_${name}.csv`), 'utf8')
      .trim()
      .split('\n');
    return lines.map((line) =>
      Object.fromEntries(line.split(',').map((cell, n) => [header.split(',')[n], cell])),
    );
  };
  return { output, manifest, rows };
}

test('equal options give equal bytes', async () => {
  const bytes = async (seed) => contents((await generate({ impressions: 500, seed })).output);
  expect(await bytes(1)).toEqual(await bytes(1));
  expect(await bytes(1)).not.toEqual(await bytes(2));
});

test('clean traffic has the stated shape', async () => {
  const { manifest, rows } = await generate({ dirt: false });
  expect(manifest.facts.events).toMatchObject({
    rejected: 0,
    duplicate: 0,
    otherTimestamps: 0,
    unknownAd: 0,
  });
  expect(manifest.traffic.hotImpressions / 40_000).toBeCloseTo(0.7, 1);

  const events = rows('ad_event_log_2026-03-01');
  const byId = new Map(events.map((event) => [event.event_id, event]));
  const seconds = (event) => Date.parse(`${event.event_time}Z`) / 1000;
  for (const click of events.filter(({ event_type }) => event_type === 'click')) {
    const shown = byId.get(click.event_id.replace('clk', 'imp'));
    expect([click.user_id, click.ad_id, click.ad_slot_id]).toEqual([
      shown.user_id,
      shown.ad_id,
      shown.ad_slot_id,
    ]);
    expect(seconds(click) - seconds(shown)).toSatisfy((gap) => gap >= 1 && gap <= 300);
  }
  const profiles = new Set(rows('user_profile').map(({ user_id }) => user_id));
  expect(events.filter(({ user_id }) => !profiles.has(user_id))).toEqual([]);
});

test('with dirt, a campaign is billed for nothing and an advertiser stops', async () => {
  const { manifest, rows } = await generate();
  const campaigns = (name) =>
    new Set(
      rows(name)
        .filter((row) => !row.event_id?.includes('20260301'))
        .map((row) => row.campaign_id),
    );
  const billed = campaigns('ad_cost_2026-03-02');
  const shown = campaigns('ad_event_log_2026-03-02');
  expect([...billed].filter((campaign) => !shown.has(campaign))).toEqual([
    manifest.idleCampaigns['2026-03-02'],
  ]);
  const stopped = rows('ad_meta').filter(
    ({ advertiser_id }) => advertiser_id === manifest.stoppedAdvertiser,
  );
  expect(stopped).not.toEqual([]);
  expect(stopped.filter(({ campaign_id }) => billed.has(campaign_id))).toEqual([]);
});

test.each([{ days: 0 }, { start: '2026-02-30' }, { impressions: 1e9 }])(
  '%j is refused',
  (options) => expect(generate(options)).rejects.toThrow(RangeError),
);
