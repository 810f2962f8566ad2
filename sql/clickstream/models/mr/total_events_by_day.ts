import { count, defineJob, type Emit } from '@mw/mapreduce';
import type { Event } from './_event.js';

export default defineJob({
  description: 'One row per day with events',
  input: 'core.events',
  columns: ['event_date'],
  map: (event: Event, emit: Emit<string, number>) => emit(event.event_date, 1),
  aggregate: count(),
  output: { event_date: 'date', total_events: 'integer' },
  grain: ['event_date'],
  twin: `select event_date, count(*) as total_events from core.events group by event_date`,
});
