/*---
description: One row per week with an active user
partition: week
grain: [week]
columns:
  week: Its Monday
---*/
select date_trunc('week', dt)::date as week, count(distinct user_id) as active_users
from core.user_days
group by week
