/*---
description: One row per campaign per day, ranked 1 to n by GMV and by ROI
partition: dt
grain: [dt, campaign_id]
checks:
  - name: no count or amount is negative
    expect: least(impressions, clicks, conversions, gmv, cost, roi) >= 0
  - name: every ratio is finite
    expect: isfinite(ctr) and isfinite(cvr) and isfinite(rpm) and isfinite(roi)
  - unique: [dt, rank_by_gmv]
  - unique: [dt, rank_by_roi]
---*/
select
  dt,
  campaign_id,
  impressions,
  clicks,
  conversions,
  gmv_amount as gmv,
  cost,
  ctr,
  cvr,
  rpm,
  roi,
  row_number() over (partition by dt order by gmv_amount desc nulls last, campaign_id) as rank_by_gmv,
  row_number() over (partition by dt order by roi desc nulls last, campaign_id) as rank_by_roi
from dws.campaign_daily
