/*---
description: >-
  Prices and revenue in each category.
  Revenue sums price: in a log of views, that is the value of products viewed, not sales.
chart:
  type: bar
  title: Events per category
  description: Where visitors spend their clicks
  order: 2
  y: total_events
  sort: true
  labels: { category_name: Category }
---*/
select
  category_name,
  count(*) as total_events,
  count(distinct session_id) as unique_sessions,
  sum(price) as total_revenue,
  ratio(sum(price), count(price), 2) as avg_price,
  min(price) as min_price,
  max(price) as max_price
from core.events
group by category_name
order by total_revenue desc, category_name
