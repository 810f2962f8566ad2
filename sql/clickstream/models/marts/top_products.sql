/*---
description: One row for each of the 50 most viewed products
grain: [product_id]
columns:
  total_revenue: The sum of price. In a log of views, that is the value of products viewed, not sales.
checks:
  - expect: unique_sessions between 1 and view_count
---*/
select
  product_id,
  count(*) as view_count,
  count(distinct session_id) as unique_sessions,
  sum(price) as total_revenue
from core.events
where product_id is not null
group by product_id
order by view_count desc, product_id
limit 50
