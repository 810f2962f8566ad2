/** What the jobs share: their rows, and salting. */
import { partitionOf, type Context } from '@mw/mapreduce';

export interface Event {
  readonly dt: string;
  readonly campaign_id: string;
  readonly event_id: string;
  readonly event_time: string;
  readonly event_type: string;
  readonly user_id: string;
  readonly is_valid: boolean;
}

/** The number of salts for a campaign: `saltBuckets` for the hot one, and 1 for any other. */
export function saltsOf(
  { campaign_id: campaign }: Pick<Event, 'campaign_id'>,
  { params }: Context,
): number {
  return campaign === params.hotKey ? Number(params.saltBuckets) : 1;
}

export function saltOf(event: Event, context: Context): number {
  const salts = saltsOf(event, context);
  return salts === 1 ? 0 : partitionOf(event.event_id, salts);
}

/** The partition of a salted key: the campaign's partition plus the salt. */
export function saltedPartition(
  [campaign, salt]: readonly [string, number, ...unknown[]],
  partitions: number,
): number {
  return (partitionOf(campaign, partitions) + salt) % partitions;
}
