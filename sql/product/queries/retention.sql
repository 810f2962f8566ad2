/*---
description: The share of each of the last six cohorts that was active in each week after signing up
chart: { type: line, order: 2, x: week_no, y: retention, series: cohort, percent: [retention], labels: { week_no: Week } }
---*/
select week_no, cohort_week::text as cohort, retention
from marts.retention
qualify dense_rank() over (order by cohort_week desc) <= 6
order by cohort, week_no
