/*---
description: Events on each day
chart: { type: line, title: Events per day, description: Repeated clicks count once, order: 1 }
---*/
select
  event_date,
  total_events
from marts.daily_metrics
order by event_date
