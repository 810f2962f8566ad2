/*---
description: One row per product category
grain: [category_name]
columns:
  total_revenue: The sum of price. In a log of views, that is the value of products viewed, not sales.
checks:
  - expect: unique_sessions between 1 and total_events
---*/
select
  category_name,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions,
  sum(price) as total_revenue
from core.events
group by category_name
