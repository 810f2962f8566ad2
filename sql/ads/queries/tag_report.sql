/*---
description: The latest day's tags, the widest first
chart:
  type: bar
  title: Audience tags
  order: 4
  horizontal: true
  x: tag_name
  y: coverage_rate
  percent: [coverage_rate]
  labels: { coverage_rate: Share of users }
---*/
select *
from ads.tag_effectiveness_daily
where dt = (select max(dt) from dwd.days)
order by coverage_rate desc, tag_name
