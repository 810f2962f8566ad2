/*---
description: >-
  Traffic and revenue in each month.
  Revenue sums price: in a log of views, that is the value of products viewed, not sales.
chart: { type: table, title: Month by month, order: 5, labels: { event_month: Month } }
---*/
select
  event_month,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions,
  sum(price) as total_revenue,
  count(distinct event_date) as days_with_data
from core.events
group by event_month
order by event_month
