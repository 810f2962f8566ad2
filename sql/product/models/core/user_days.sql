/*---
description: One row per user per day on which they did something while signed in
partition: dt
grain: [dt, user_id]
---*/
select dt, user_id, count(*) as events
from core.events
where user_id is not null
group by dt, user_id
