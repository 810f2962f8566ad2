/*---
description: One row per month in which monthly recurring revenue moved. Losses are negative.
grain: [month]
columns:
  mrr: At the end of the month
checks:
  - expect: net = new + expansion + contraction + churn + returned
  - expect: mrr >= 0
---*/
with months as (
  select
    date_trunc('month', dt)::date as month,
    coalesce(sum(change) filter (movement = 'new'), 0)::decimal(18, 2) as new,
    coalesce(sum(change) filter (movement = 'expansion'), 0)::decimal(18, 2) as expansion,
    coalesce(sum(change) filter (movement = 'contraction'), 0)::decimal(18, 2) as contraction,
    coalesce(sum(change) filter (movement = 'churn'), 0)::decimal(18, 2) as churn,
    coalesce(sum(change) filter (movement = 'return'), 0)::decimal(18, 2) as returned,
    sum(change)::decimal(18, 2) as net
  from core.mrr_changes
  group by month
)

select *, (sum(net) over (order by month))::decimal(18, 2) as mrr
from months
