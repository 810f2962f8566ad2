/*---
description: One row per day, fact and reason for which DWD removed rows
partition: dt
grain: [dt, fact, outcome, reason]
checks:
  - name: no row is rejected
    expect: outcome <> 'rejected'
    severity: warn
---*/
with outcomes as (
  select dt, 'events' as fact, outcome, reason from dwd.event_outcomes
  union all
  select dt, 'conversions', outcome, reason from dwd.conversion_outcomes
  union all
  select dt, 'costs', outcome, reason from dwd.cost_outcomes
)

select dt, fact, outcome, coalesce(reason, outcome) as reason, count(*) as row_count
from outcomes
where outcome <> 'kept'
group by all
