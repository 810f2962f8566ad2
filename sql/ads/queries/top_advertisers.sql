/*---
description: The latest day's ten largest advertisers by GMV
---*/
select *
from ads.advertiser_dashboard_daily
where dt = (select max(dt) from dwd.days)
order by gmv desc, advertiser_id
limit 10
