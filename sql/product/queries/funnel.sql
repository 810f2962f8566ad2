/*---
description: The users who took each step within 14 days of signing up
chart: { type: bar, order: 3, horizontal: true }
---*/
select replace(step, '_', ' ') as step, sum(users) as users
from marts.funnel
unpivot (users for step in (signed_up, created_project, invited_teammate, subscribed))
group by all
order by users desc, step
