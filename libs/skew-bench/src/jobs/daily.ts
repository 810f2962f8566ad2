/**
 * The stress workload's aggregator. Its states for two parts of a campaign can be merged exactly.
 */
import { distinct, type Aggregator } from '@mw/mapreduce';
import type { Event } from './event.js';

export const COLUMNS = ['dt', 'campaign_id', 'event_time', 'event_type', 'user_id', 'is_valid'];

export type Visit = readonly [ms: number, isClick: boolean, user: string];

export const visitOf = (event: Event): Visit => [
  Date.parse(event.event_time),
  event.event_type === 'click',
  event.user_id,
];

export const byTime = ([ms]: Visit): number => ms;

export interface Daily {
  events: number;
  clicks: number;
  lastMs: number;
  /** The set of users. Distinct counts from two parts could not be added up. */
  users: unknown;
}

const users = distinct() as Required<Aggregator<string, number, unknown>>;

export const daily = {
  create: (): Daily => ({ events: 0, clicks: 0, lastMs: 0, users: users.create() }),
  add: (state: Daily, [ms, isClick, user]: Visit): Daily => {
    state.events++;
    if (isClick) state.clicks++;
    // The values are sorted, so this is the latest so far.
    state.lastMs = ms;
    state.users = users.add(state.users, user);
    return state;
  },
  merge: (a: Daily, b: Daily): Daily => ({
    events: a.events + b.events,
    clicks: a.clicks + b.clicks,
    lastMs: Math.max(a.lastMs, b.lastMs),
    users: users.merge(a.users, b.users),
  }),
  pack: (state: Daily): Daily => ({ ...state, users: users.pack(state.users) }),
  unpack: (packed: Daily): Daily => ({ ...packed, users: users.unpack(packed.users) }),
  finish: ({ events, clicks, lastMs, users: seen }: Daily) => ({
    impressions: events - clicks,
    clicks,
    valid_events: events,
    last_event_time: new Date(lastMs).toISOString(),
    users: users.finish(seen),
  }),
};
