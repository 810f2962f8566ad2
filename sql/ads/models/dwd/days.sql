/*---
description: One row per day that any of the three fact inputs has
partition: dt
grain: [dt]
---*/
select dt from ods.ad_event_log
union
select dt from ods.conversion_log
union
select dt from ods.ad_cost
