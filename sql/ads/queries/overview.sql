/*---
description: The headline figures of the latest day
chart:
  type: headline
  columns: [dt, impressions, clicks, conversions, gmv, cost, ctr, roi]
  percent: [ctr]
  labels: { dt: Day, gmv: GMV, ctr: CTR, roi: ROI }
---*/
select *
from ads.kpi_overview_daily
where dt = (select max(dt) from dwd.days)
