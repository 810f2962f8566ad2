/*---
description: How many sessions have each number of events
chart: { type: bar, title: Sessions per depth, order: 3, cap: 20, labels: { session_count: Sessions } }
---*/
with sessions as (
  select count(*) as pages_per_session from core.events group by session_id
)

select pages_per_session, count(*) as session_count
from sessions
group by pages_per_session
order by pages_per_session
