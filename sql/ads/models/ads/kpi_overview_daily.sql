/*---
description: One row per day
partition: dt
grain: [dt]
columns:
  arpu: GMV per active user
checks:
  - name: no count or amount is negative
    expect: least(impressions, clicks, conversions, gmv, cost, roi, active_users) >= 0
  - name: every ratio is finite
    expect: isfinite(ctr) and isfinite(cvr) and isfinite(rpm) and isfinite(arpu) and isfinite(roi)
  - name: ctr and cvr are at most 1
    expect: ctr <= 1 and cvr <= 1
    severity: warn
---*/
with totals as (
  select
    dt,
    coalesce(sum(impressions), 0)::bigint as impressions,
    coalesce(sum(clicks), 0)::bigint as clicks,
    coalesce(sum(conversions), 0)::bigint as conversions,
    coalesce(sum(gmv_amount), 0)::decimal(18, 4) as gmv,
    coalesce(sum(cost), 0)::decimal(18, 4) as cost
  from dwd.days
  left join dws.campaign_daily using (dt)
  group by dt
),

users as (
  select dt, count(*) as users from dws.user_daily group by dt
)

select
  totals.*,
  ratio(clicks, impressions, 5) as ctr,
  ratio(conversions, clicks, 5) as cvr,
  ratio(1000 * gmv, impressions, 5) as rpm,
  ratio(gmv, users, 5) as arpu,
  coalesce(users, 0) as active_users,
  ratio(gmv, cost, 5) as roi
from totals
left join users using (dt)
