/*---
description: One row per day with an active user
partition: dt
grain: [dt]
---*/
select dt, count(*) as active_users
from core.user_days
group by dt
