/*---
description: The users who were active on each day, and in the 28 days up to it
chart: { type: line, order: 1, y: [daily, in_28_days] }
---*/
select dt, daily.active_users as daily, rolling.active_users as in_28_days
from marts.daily_active_users daily
join marts.active_users_28d rolling using (dt)
order by dt
