import { count, defineJob, distinct, type Emit } from '@mw/mapreduce';
import type { Event } from './_event.js';

export default defineJob({
  description: 'One row per country',
  input: 'core.events',
  columns: ['country', 'session_id'],
  map: (event: Event, emit: Emit<string, string>) => emit(event.country, event.session_id),
  aggregate: { total_events: count(), unique_sessions: distinct() },
  output: { country: 'text', total_events: 'integer', unique_sessions: 'integer' },
  grain: ['country'],
  twin: `
    select country, count(*) as total_events, count(distinct session_id) as unique_sessions
    from core.events
    group by country`,
});
