/*---
description: One row per user per day on which their monthly recurring revenue changed
grain: [user_id, dt]
columns:
  mrr: The user's, after the change
checks:
  - expect: mrr >= 0
  - accepted: { movement: [new, expansion, contraction, churn, return] }
  - references: { user_id: raw.users.user_id }
    severity: warn
---*/
with steps as (
  select user_id, started_on as dt, monthly_price as amount
  from raw.subscriptions
  union all
  select user_id, ended_on, -monthly_price
  from raw.subscriptions
  where ended_on is not null
),

changes as (
  select user_id, dt, sum(amount)::decimal(18, 2) as change
  from steps
  group by user_id, dt
  having sum(amount) <> 0
),

balances as (
  select
    *,
    (sum(change) over history)::decimal(18, 2) as mrr,
    row_number() over history as change_no
  from changes
  window history as (partition by user_id order by dt)
)

select
  user_id,
  dt,
  change,
  mrr,
  case
    when change_no = 1 then 'new'
    when mrr = 0 then 'churn'
    when mrr = change then 'return'
    when change > 0 then 'expansion'
    else 'contraction'
  end as movement
from balances
