import { defineJob, distinct, type Emit } from '@mw/mapreduce';
import type { Event } from './_event.js';

export default defineJob({
  description: 'One row per day. An event with no user counts its session as one.',
  input: 'core.events',
  columns: ['event_date', 'user_id', 'session_id'],
  map: (event: Event, emit: Emit<string, string>) =>
    emit(event.event_date, event.user_id ?? event.session_id),
  aggregate: distinct(),
  output: { event_date: 'date', active_users: 'integer' },
  grain: ['event_date'],
  twin: `
    select event_date, count(distinct coalesce(user_id, session_id)) as active_users
    from core.events
    group by event_date`,
});
