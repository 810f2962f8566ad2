/*---
description: One row per day with events
partition: event_date
grain: [event_date]
columns:
  total_revenue: The sum of price. In a log of views, that is the value of products viewed, not sales.
checks:
  - expect: unique_sessions between 1 and total_events
---*/
select
  event_date,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions,
  sum(price) as total_revenue
from core.events
group by event_date
