/*---
description: One row per day with a payment
grain: [dt]
checks:
  - expect: revenue_to_date >= revenue
---*/
with daily as (
  select dt, count(*) as payments, sum(amount)::decimal(18, 2) as revenue
  from core.payments
  group by dt
)

select *, (sum(revenue) over (order by dt))::decimal(18, 2) as revenue_to_date
from daily
