/*---
description: What a user has paid on average, by the campaign that first brought them
chart: { type: bar, order: 7, horizontal: true, y: revenue_per_user }
---*/
select campaign, count(*) as users, ratio(sum(revenue), count(*), 2) as revenue_per_user
from core.lifetime_value
join core.first_touch using (user_id)
group by campaign
order by revenue_per_user desc, campaign
