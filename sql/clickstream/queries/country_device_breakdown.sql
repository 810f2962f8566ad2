/*---
description: >-
  Traffic for each country and device.
  Revenue sums price: in a log of views, that is the value of products viewed, not sales.
---*/
select
  country,
  device,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions,
  ratio(sum(price), count(price), 2) as avg_price,
  sum(price) as total_revenue
from core.events
group by country, device
order by total_events desc, country, device
