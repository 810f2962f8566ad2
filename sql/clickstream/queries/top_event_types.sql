/*---
description: Event types, the most frequent first
---*/
select
  event_type,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions
from core.events
group by event_type
order by total_events desc, event_type
