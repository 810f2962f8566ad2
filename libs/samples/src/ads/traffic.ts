/** One day's impressions, with the clicks and conversions that follow them. */
import type { Random } from '../random.js';
import type { Fact } from './dirty-data.js';
import { ADS, HEAVY_USERS, id, SLOTS, USERS, type Campaign } from './campaigns.js';

const PAGES = ['home', 'detail', 'search', 'live'];
/** Each with its user agent, and the index of its device type. */
const DEVICES = [
  ['ios', 'ios_app', 0],
  ['android', 'android_app', 1],
  ['windows', 'web', 2],
  ['macos', 'web', 2],
] as const;
const DAY = 86_400;
const SESSION_GAP = 30 * 60;

/** What the dimension files need to know about the events of all days. */
export interface TrafficSummary {
  /** For each user, impressions on each of the three device types. */
  readonly devices: Uint32Array;
  /** For each pair of a campaign and an ad, whether it appears in an event. */
  readonly pairs: Uint8Array;
}

export interface Traffic {
  readonly dt: string;
  readonly impressions: number;
  readonly dirt: boolean;
  readonly random: Random;
  readonly drawCampaign: () => Campaign;
  readonly seen: TrafficSummary;
  readonly onEvent: (fact: Fact) => void;
  readonly onConversion: (fact: Fact) => void;
}

export interface Volume {
  impressions: number;
  clicks: number;
  conversions: number;
}

/** Returns each campaign's volume, invalid events included. */
export function simulateDay(traffic: Traffic): Map<Campaign, Volume> {
  const { dt, dirt, random, seen, onEvent, onConversion } = traffic;
  const midnight = Date.parse(dt) / 1000;
  const stamp = dt.replaceAll('-', '');
  const volumes = new Map<Campaign, Volume>();
  const sessions = new Map<number, { id: string; last: number }>();
  let serial = 0;
  let sessionCount = 0;

  const impression = (second: number) => {
    const campaign = traffic.drawCampaign();
    const heavy = random.chance(0.2);
    const user = heavy ? random.int(1, HEAVY_USERS) : random.int(HEAVY_USERS + 1, USERS);
    const stray = dirt ? random.next() : 1;
    const unknownAd = stray < 0.001;
    const unknownSlot = stray >= 0.001 && stray < 0.002;
    const ad = random.int(1, ADS) + (unknownAd ? 900_000 : 0);
    const slot = random.int(1, SLOTS) + (unknownSlot ? 900 : 0);
    const [device, agent, deviceType] = random.pick(DEVICES);
    seen.devices[user * 3 + deviceType] = (seen.devices[user * 3 + deviceType] ?? 0) + 1;
    if (!unknownAd) seen.pairs[campaign.index * ADS + ad - 1] = 1;

    let session = sessions.get(user);
    if (!session || second - session.last > SESSION_GAP) {
      sessions.set(user, (session = { id: id(`s_${stamp}`, ++sessionCount, 7), last: second }));
    }
    const who = `${id('u', user, 6)},${id('ad', ad, 6)},${campaign.id}`;
    const shown = `${who},${id('cr', random.int(1, 5000), 6)},${id('site', random.int(1, 50), 3)}`;
    const where = `${device},${session.id},${id('slot', slot, 3)},${random.pick(PAGES)}`;
    const client = `${random.int(1, 223)}.${random.int(0, 255)}.${random.int(0, 255)}.${random.int(1, 254)},${agent}`;
    const number = `${stamp}_${String(++serial).padStart(7, '0')}`;
    const event = (type: string, at: number, invalidShare: number) => {
      const valid = !random.chance(invalidShare);
      const rest = `${shown},${type},${where},${Number(valid)},${client}`;
      session.last = Math.max(session.last, at);
      onEvent({
        id: `${type === 'click' ? 'clk' : 'imp'}_${number}`,
        second: at,
        rest,
        valid,
        unknownAd,
        unknownSlot,
      });
    };

    const volume = volumes.get(campaign) ?? { impressions: 0, clicks: 0, conversions: 0 };
    volumes.set(campaign, volume);
    volume.impressions++;
    event('impression', second, 0.01);
    if (!random.chance(campaign.ctr * (heavy ? 3 : 1))) return;
    volume.clicks++;
    const clickedAt = second + random.int(1, 300);
    event('click', clickedAt, 0.02);
    if (!random.chance(campaign.cvr)) return;
    volume.conversions++;
    const gmv = Math.min(5000, Math.max(5, 80 * Math.exp(0.7 * random.normal())));
    const rest = `${who},ord_${number},${gmv.toFixed(2)}`;
    onConversion({
      id: `conv_${number}`,
      second: clickedAt + random.int(60, 7200),
      rest,
      valid: true,
      unknownAd,
      unknownSlot: false,
    });
  };

  // Choose all times first, and then generate events in time order, as sessions require.
  const perSecond = new Uint32Array(DAY);
  for (let left = traffic.impressions; left > 0; left--) {
    const second = random.int(0, DAY - 1);
    perSecond[second] = (perSecond[second] ?? 0) + 1;
  }
  perSecond.forEach((count, second) => {
    for (let left = count; left > 0; left--) impression(midnight + second);
  });
  return volumes;
}
