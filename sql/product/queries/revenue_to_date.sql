/*---
description: All that had been charged by each day
chart: { type: line, order: 6 }
---*/
select dt, revenue_to_date
from marts.revenue
order by dt
