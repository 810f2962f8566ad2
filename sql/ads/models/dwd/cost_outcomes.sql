/*---
description: One row per logged cost, with what becomes of it
partition: dt
columns:
  outcome: kept, rejected or duplicate. The last one loaded is kept.
  reason: Why a rejected row was rejected
checks:
  - name: a restated cost has the same amount
    expect: outcome <> 'duplicate' or cost = kept_cost
    severity: warn
---*/
with judged as (
  select
    *,
    case
      when campaign_id is null then 'no campaign'
      when cost is null then 'no amount'
      when cost < 0 then 'negative amount'
    end as reason
  from ods.ad_cost
)

select
  dt,
  campaign_id,
  cost,
  first_value(cost) over copies as kept_cost,
  reason,
  case
    when reason is not null then 'rejected'
    when row_number() over copies > 1 then 'duplicate'
    else 'kept'
  end as outcome
from judged
window copies as (partition by dt, campaign_id order by reason is null desc, _file desc, _row desc)
