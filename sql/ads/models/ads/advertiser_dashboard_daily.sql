/*---
description: One row per day per advertiser that was active on it or the day before
partition: dt
grain: [dt, advertiser_id]
columns:
  revenue_growth_rate: The change in GMV since the day before. NULL if that day had none.
  retention_flag: 1 if it spent on both days, 0 if only the day before, NULL if not the day before
checks:
  - name: no count or amount is negative
    expect: least(impressions, clicks, conversions, gmv, cost, roi) >= 0
  - name: every ratio is finite
    expect: isfinite(ctr) and isfinite(cvr) and isfinite(roi) and isfinite(revenue_growth_rate)
  - accepted: { retention_flag: [0, 1] }
---*/
with paired as (
  select
    coalesce(today.dt, day_before.dt + 1) as dt,
    coalesce(today.advertiser_id, day_before.advertiser_id) as advertiser_id,
    coalesce(today.impressions, 0) as impressions,
    coalesce(today.clicks, 0) as clicks,
    coalesce(today.conversions, 0) as conversions,
    coalesce(today.gmv_amount, 0) as gmv,
    coalesce(today.cost, 0) as cost,
    today.ctr,
    today.cvr,
    today.roi,
    day_before.gmv_amount as gmv_before,
    day_before.cost as cost_before
  from dws.advertiser_daily as today
  full join dws.advertiser_daily as day_before
    on today.dt = day_before.dt + 1 and today.advertiser_id = day_before.advertiser_id
)

select
  * exclude (gmv_before, cost_before),
  ratio(gmv - gmv_before, gmv_before, 5) as revenue_growth_rate,
  case when cost_before > 0 then (cost > 0)::integer end as retention_flag
from dwd.days
join paired using (dt)
