/*---
description: One row per day and fact, accounting for every ODS row
partition: dt
grain: [dt, fact]
columns:
  invalid_share: Invalid traffic, as a share of the rows that were neither rejected nor repeats
checks:
  - expect: ods_rows = dwd_rows + rejected + duplicate + invalid
  - name: the day has events and costs
    expect: fact = 'conversions' or ods_rows > 0
    severity: warn
  - name: no traffic is invalid
    expect: invalid = 0
    severity: warn
---*/
with counts as (
  select dt, 'events' as fact, 'ods' as stage, count(*) as n from ods.ad_event_log group by dt
  union all
  select dt, 'conversions', 'ods', count(*) from ods.conversion_log group by dt
  union all
  select dt, 'costs', 'ods', count(*) from ods.ad_cost group by dt
  union all
  select dt, 'events', 'dwd', count(*) from dwd.ad_impression_detail group by dt
  union all
  select dt, 'events', 'dwd', count(*) from dwd.ad_click_detail group by dt
  union all
  select dt, 'conversions', 'dwd', count(*) from dwd.ad_conversion_detail group by dt
  union all
  select dt, 'costs', 'dwd', count(*) from dwd.campaign_day_cost group by dt
  union all
  select dt, fact, outcome, row_count from dq.removed_rows
)

select
  dt,
  fact,
  sum(if(stage = 'ods', n, 0))::bigint as ods_rows,
  sum(if(stage = 'dwd', n, 0))::bigint as dwd_rows,
  sum(if(stage = 'rejected', n, 0))::bigint as rejected,
  sum(if(stage = 'duplicate', n, 0))::bigint as duplicate,
  sum(if(stage = 'invalid', n, 0))::bigint as invalid,
  ratio(invalid, dwd_rows + invalid, 5) as invalid_share
from dwd.days
cross join (values ('events'), ('conversions'), ('costs')) as facts (fact)
left join counts using (dt, fact)
group by dt, fact
