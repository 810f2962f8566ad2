/*---
description: What became of each day's rows, and the share of invalid traffic
---*/
select *
from dq.row_counts
order by dt, fact
