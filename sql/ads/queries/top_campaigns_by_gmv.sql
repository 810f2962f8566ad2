/*---
description: The latest day's ten best campaigns by GMV
chart:
  type: bar
  title: Top campaigns
  order: 2
  horizontal: true
  x: campaign_id
  y: gmv
  labels: { gmv: GMV }
---*/
select rank_by_gmv, dt, campaign_id, impressions, clicks, conversions, gmv, cost, ctr, cvr, roi
from ads.campaign_ranking_daily
where dt = (select max(dt) from dwd.days)
order by rank_by_gmv
limit 10
