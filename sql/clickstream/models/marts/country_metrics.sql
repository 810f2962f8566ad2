/*---
description: One row per country
grain: [country]
checks:
  - expect: unique_sessions between 1 and total_events
---*/
select
  country,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions
from core.events
group by country
