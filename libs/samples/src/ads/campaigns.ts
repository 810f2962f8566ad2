/** The campaigns, which last for the whole run. */
import { at, weighted, type Random } from '../random.js';

export const USERS = 500_000;
export const HEAVY_USERS = 500;
export const ADS = 2000;
export const SLOTS = 20;

export interface Campaign {
  readonly index: number;
  readonly id: string;
  readonly advertiser: string;
  readonly weight: number;
  readonly ctr: number;
  readonly cvr: number;
  readonly pricePerThousand: number;
  readonly pricePerClick: number;
}

export interface Market {
  /** The first is the hot campaign, which gets most impressions. */
  readonly campaigns: readonly Campaign[];
  /** The advertiser that stops after the first day, when there is dirt. */
  readonly stoppedAdvertiser: string;
}

export const id = (prefix: string, number: number, digits: number): string =>
  `${prefix}_${String(number).padStart(digits, '0')}`;

export function createMarket(random: Random): Market {
  const campaigns = Array.from({ length: 201 }, (_, index) => ({
    index,
    id: index === 0 ? 'cmp_hot_0001' : id('cmp', index, 4),
    advertiser: id('adv', random.int(1, 50), 3),
    weight: random.between(0.05, 1),
    ctr: random.between(0.01, 0.05),
    cvr: random.between(0.02, 0.1),
    pricePerThousand: random.between(10, 60),
    pricePerClick: random.between(0.2, 2),
  }));
  const others = campaigns.filter(({ advertiser }) => advertiser !== at(campaigns, 0).advertiser);
  return { campaigns, stoppedAdvertiser: random.pick(others).advertiser };
}

/**
 * Picks campaigns at random for one day. With `dirt`, the campaign `idle` has a cost but no
 * impressions.
 */
export function campaignsOn(
  { campaigns, stoppedAdvertiser }: Market,
  day: number,
  dirt: boolean,
  random: Random,
) {
  const hot = at(campaigns, 0);
  const running = campaigns
    .slice(1)
    .filter(({ advertiser }) => !dirt || day === 0 || advertiser !== stoppedAdvertiser);
  const idle = dirt ? random.pick(running) : undefined;
  const other = weighted(
    running.filter((each) => each !== idle).map((each) => [each, each.weight] as const),
  );
  return { idle, draw: () => (random.chance(0.7) ? hot : other(random)) };
}
