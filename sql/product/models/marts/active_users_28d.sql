/*---
description: One row per day with an event, if any user was active on it or in the 27 days before
partition: dt
grain: [dt]
---*/
select days.dt, count(distinct user_days.user_id) as active_users
from core.days
join core.user_days on user_days.dt between days.dt - 27 and days.dt
group by days.dt
