/*---
description: How monthly recurring revenue moved in each month, latest first
chart: { type: table, title: MRR movements, order: 5, limit: 12, labels: { mrr: MRR } }
---*/
select *
from marts.mrr_movements
order by month desc
