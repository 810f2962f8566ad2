/*---
description: The latest day's ten largest advertisers by GMV
chart:
  type: table
  order: 5
  columns: [advertiser_id, impressions, clicks, conversions, gmv, cost, ctr, roi, revenue_growth_rate]
  percent: [ctr, revenue_growth_rate]
  labels: { advertiser_id: Advertiser, gmv: GMV, ctr: CTR, roi: ROI, revenue_growth_rate: GMV growth }
---*/
select *
from ads.advertiser_dashboard_daily
where dt = (select max(dt) from dwd.days)
order by gmv desc, advertiser_id
limit 10
