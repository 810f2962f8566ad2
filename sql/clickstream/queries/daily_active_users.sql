/*---
description: Users on each day. An event with no user counts its session as one.
---*/
select
  event_date,
  count(distinct coalesce(user_id, session_id)) as active_users
from core.events
group by event_date
order by event_date
