/*---
description: One row per monthly charge, up to the last day with an event
grain: [subscription_id, dt]
checks:
  - expect: amount >= 0
---*/
with periods as (
  select
    subscription_id, user_id, monthly_price, started_on,
    least(ended_on - 1, (select max(dt) from core.days)) as last_day
  from raw.subscriptions
),

-- Months are counted from the start, so a plan from 31 January is charged on 28 February and 31 March.
charges as (
  select *, unnest(generate_series(0, date_diff('month', started_on, last_day))) as month_no
  from periods
)

select
  subscription_id,
  user_id,
  (started_on + to_months(month_no::integer))::date as dt,
  monthly_price as amount
from charges
where dt <= last_day
