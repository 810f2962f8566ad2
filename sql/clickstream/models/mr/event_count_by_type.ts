import { defineJob, type Emit } from '@mw/mapreduce';
import type { Event } from './_event.js';

export default defineJob({
  description: 'One row per event type',
  input: 'core.events',
  columns: ['event_type'],
  map: (event: Event, emit: Emit<string, number>) => emit(event.event_type, 1),
  combine: (a, b) => a + b,
  output: { event_type: 'text', event_count: 'integer' },
  grain: ['event_type'],
  twin: `select event_type, count(*) as event_count from core.events group by event_type`,
});
