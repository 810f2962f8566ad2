/*---
description: One row per tag per day
partition: dt
grain: [dt, tag_name]
checks:
  - name: no count or amount is negative
    expect: least(tagged_user_cnt, avg_gmv_tagged) >= 0
  - name: every ratio is finite
    expect: isfinite(avg_ctr_tagged) and isfinite(avg_cvr_tagged) and isfinite(avg_gmv_tagged)
  - expect: coverage_rate between 0 and 1
---*/
select dt, tag_name, coverage_rate, tagged_user_cnt, avg_ctr_tagged, avg_cvr_tagged, avg_gmv_tagged
from dws.tag_quality_daily
