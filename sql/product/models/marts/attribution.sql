/*---
description: One row per day per campaign, with its share of the first monthly price of that day's new subscribers
grain: [dt, campaign]
columns:
  first_touch: All goes to a subscriber's first touch
  last_touch: All goes to their last
  linear: Their touches share it equally. The earliest take the cents that are left over.
---*/
with credits as (
  select
    *,
    (price * 100)::bigint as cents,
    cents // touches + case when touch_no <= cents % touches then 1 else 0 end as linear_cents
  from core.touches
)

select
  dt,
  campaign,
  sum(case when touch_no = 1 then price else 0 end)::decimal(18, 2) as first_touch,
  sum(case when touch_no = touches then price else 0 end)::decimal(18, 2) as last_touch,
  sum(linear_cents * 0.01)::decimal(18, 2) as linear
from credits
group by dt, campaign
