/*---
description: The headline figures of the latest day
---*/
select *
from ads.kpi_overview_daily
where dt = (select max(dt) from dwd.days)
