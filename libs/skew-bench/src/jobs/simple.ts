import { defineJob, sum, type Emit } from '@mw/mapreduce';
import type { Event } from './event.js';

export default defineJob({
  columns: ['dt', 'campaign_id', 'event_type', 'is_valid'],
  map: (event: Event, emit: Emit<[string, string], number>) => {
    if (event.is_valid)
      emit([event.campaign_id, event.dt], Number(event.event_type === 'impression'));
  },
  aggregate: { impressions: sum() },
});
