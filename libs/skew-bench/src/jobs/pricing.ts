/**
 * The join workload. Events get their prices in the reducer, so nothing can be combined before it.
 */
import { count, defineJob, sum, type Emit } from '@mw/mapreduce';
import type { Event } from './event.js';

export interface Campaign {
  readonly campaign_id: string;
  readonly advertiser_id: string;
  readonly impression_cents: number;
  readonly click_cents: number;
}

export const COLUMNS = [
  'dt',
  'campaign_id',
  'event_type',
  'is_valid',
  'advertiser_id',
  'impression_cents',
  'click_cents',
];

/** An event's row has NULL in a campaign's columns, and the other way round. */
export const isCampaign = (row: Event | Campaign): row is Campaign =>
  (row as Partial<Campaign>).advertiser_id != null;

export type Side = Campaign | readonly [dt: string, isClick: boolean];

export const sideOf = (event: Event): Side => [event.dt, event.event_type === 'click'];
export const isPrices = (side: Side): side is Campaign => !Array.isArray(side);
export const pricesFirst = (side: Side): boolean => !isPrices(side);

type Priced = [campaign: string, dt: string, advertiser: string];

export function price(_: unknown, sides: Iterable<Side>, emit: Emit<Priced, number>): void {
  let campaign: Campaign | undefined;
  for (const side of sides) {
    if (isPrices(side)) campaign = side;
    else if (campaign)
      emit(
        [campaign.campaign_id, side[0], campaign.advertiser_id],
        side[1] ? campaign.click_cents : campaign.impression_cents,
      );
  }
}

export const totals = defineJob({
  map: ({ key, value }: { key: Priced; value: number }, emit: Emit<Priced, number>) =>
    emit(key, value),
  aggregate: { valid_events: count(), spend_cents: sum() },
});
