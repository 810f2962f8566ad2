/*---
description: The latest day's ten best campaigns by ROI
chart:
  type: table
  title: Best returns
  order: 3
  columns: [campaign_id, gmv, cost, roi]
  labels: { campaign_id: Campaign, gmv: GMV, roi: ROI }
---*/
select rank_by_roi, dt, campaign_id, impressions, clicks, conversions, gmv, cost, ctr, cvr, roi
from ads.campaign_ranking_daily
where dt = (select max(dt) from dwd.days)
order by rank_by_roi
limit 10
