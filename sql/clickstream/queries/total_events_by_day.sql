/*---
description: Events on each day
---*/
select
  event_date,
  total_events
from marts.daily_metrics
order by event_date
