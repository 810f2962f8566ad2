/*---
description: What advertisers spent on each day, and the sales that it led to
chart: { type: line, title: GMV and cost, order: 1, y: [gmv, cost], labels: { gmv: GMV } }
---*/
select dt, gmv, cost
from ads.kpi_overview_daily
order by dt
