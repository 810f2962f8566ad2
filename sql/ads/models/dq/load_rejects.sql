/*---
description: One row per file and column for which rows never reached ODS
checks:
  - name: no row is rejected at load
    expect: row_count = 0
    severity: warn
---*/
with rejects as (
  from ods.ad_event_log_rejects
  union all
  from ods.conversion_log_rejects
  union all
  from ods.ad_cost_rejects
)

select _file as file, column_name, count(*) as row_count, arg_min(reason, line) as first_reason
from rejects
group by all
