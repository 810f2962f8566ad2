/*---
description: Traffic in each hour of the day, from events that have a time
---*/
select
  event_hour,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions
from core.events
where event_hour is not null
group by event_hour
order by event_hour
