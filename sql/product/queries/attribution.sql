/*---
description: The first monthly price of new subscribers, by the campaigns of their last 30 days
chart: { type: bar, order: 4, horizontal: true, y: [first_touch, last_touch, linear] }
---*/
select campaign, sum(first_touch) as first_touch, sum(last_touch) as last_touch, sum(linear) as linear
from marts.attribution
group by campaign
order by linear desc, campaign
