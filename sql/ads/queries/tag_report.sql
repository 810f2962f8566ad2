/*---
description: The latest day's tags, the widest first
---*/
select *
from ads.tag_effectiveness_daily
where dt = (select max(dt) from dwd.days)
order by coverage_rate desc, tag_name
