/*---
description: The headline figures of the latest day
chart:
  type: headline
  labels: { dt: Day, active_28d: Active in 28 days, mrr: MRR }
---*/
select
  dt,
  daily.active_users,
  rolling.active_users as active_28d,
  (select arg_max(mrr, month) from marts.mrr_movements) as mrr,
  (select sum(revenue) from marts.revenue) as revenue_to_date
from marts.daily_active_users daily
join marts.active_users_28d rolling using (dt)
order by dt desc
limit 1
