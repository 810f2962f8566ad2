import { defineJob, type Emit } from '@mw/mapreduce';
import { byTime, COLUMNS, daily, visitOf, type Visit } from './daily.js';
import type { Event } from './event.js';

export default defineJob({
  columns: COLUMNS,
  map: (event: Event, emit: Emit<[string, string], Visit>) => {
    if (event.is_valid) emit([event.campaign_id, event.dt], visitOf(event));
  },
  sortBy: byTime,
  aggregate: daily,
});
