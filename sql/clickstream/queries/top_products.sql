/*---
description: >-
  The 25 most viewed products, each with its most frequent category.
  Revenue sums price: in a log of views, that is the value of products viewed, not sales.
chart:
  type: bar
  title: Top products
  description: The ten that were viewed most
  order: 4
  horizontal: true
  limit: 10
  labels: { view_count: Views }
---*/
with categories as (
  select product_id, category_name
  from core.events
  group by product_id, category_name
  qualify row_number() over (partition by product_id order by count(*) desc, category_name) = 1
)

select
  product_id,
  categories.category_name,
  count(*) as view_count,
  count(distinct session_id) as unique_sessions,
  ratio(sum(price), count(price), 2) as avg_price,
  sum(price) as total_revenue
from core.events
join categories using (product_id)
group by all
order by view_count desc, product_id
limit 25
