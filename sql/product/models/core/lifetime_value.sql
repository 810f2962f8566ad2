/*---
description: One row per user, with all that they have done and paid
grain: [user_id]
checks:
  - expect: revenue >= 0
---*/
with activity as (
  select user_id, count(*) as active_days, sum(events)::bigint as events
  from core.user_days
  group by user_id
),

paid as (
  select user_id, count(*) as payments, sum(amount) as revenue
  from core.payments
  group by user_id
)

select
  user_id,
  country,
  plan,
  coalesce(active_days, 0) as active_days,
  coalesce(events, 0) as events,
  coalesce(payments, 0) as payments,
  coalesce(revenue, 0)::decimal(18, 2) as revenue
from raw.users
left join activity using (user_id)
left join paid using (user_id)
