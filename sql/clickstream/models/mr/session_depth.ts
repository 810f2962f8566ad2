import { chain, count, defineJob, type Emit } from '@mw/mapreduce';
import type { Event } from './_event.js';

const eventsPerSession = defineJob({
  input: 'core.events',
  columns: ['session_id'],
  map: (event: Event, emit: Emit<string, number>) => emit(event.session_id, 1),
  aggregate: count(),
});

const sessionsPerDepth = defineJob({
  description: 'One row per number of events that a session has',
  map: (session: { value: number }, emit: Emit<number, number>) => emit(session.value, 1),
  aggregate: count(),
  output: { pages_per_session: 'integer', session_count: 'integer' },
  grain: ['pages_per_session'],
  twin: `
    select pages_per_session, count(*) as session_count
    from (select count(*) as pages_per_session from core.events group by session_id)
    group by pages_per_session`,
});

export default chain(eventsPerSession, sessionsPerDepth);
