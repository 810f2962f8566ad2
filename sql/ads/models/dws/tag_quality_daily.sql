/*---
description: One row per tag per day
partition: dt
grain: [dt, tag_name]
columns:
  total_user_cnt: Users seen in the tag's window of 7 days or 1
  avg_ctr_tagged: The tagged users' clicks over their impressions, across 7 days
checks:
  - name: no count or amount is negative
    expect: least(tagged_user_cnt, total_user_cnt, avg_gmv_tagged) >= 0
  - name: every ratio is finite
    expect: isfinite(avg_ctr_tagged) and isfinite(avg_cvr_tagged) and isfinite(avg_gmv_tagged)
  - expect: coverage_rate between 0 and 1
  - expect: tagged_user_cnt <= total_user_cnt
---*/
with tagged as (
  select
    dt,
    tag_name,
    count(*) as users,
    sum(feature_7d_impressions) as impressions,
    sum(feature_7d_clicks) as clicks,
    sum(feature_7d_conversions) as conversions,
    sum(feature_7d_gmv) as gmv
  from (select *, unnest(tags) as tag_name from dws.user_tag_snapshot)
  group by dt, tag_name
),

seen as (
  select dt, 7 as window_days, count(*) as users from dws.user_tag_snapshot group by dt
  union all
  select dt, 1, count(*) from dws.user_daily group by dt
)

select
  dt,
  tag_name,
  coalesce(tagged.users, 0) as tagged_user_cnt,
  coalesce(seen.users, 0) as total_user_cnt,
  ratio(tagged_user_cnt, total_user_cnt, 5) as coverage_rate,
  ratio(clicks, impressions, 5) as avg_ctr_tagged,
  ratio(conversions, clicks, 5) as avg_cvr_tagged,
  ratio(gmv, tagged_user_cnt, 5) as avg_gmv_tagged
from dwd.days
cross join dws.tag_dict
left join tagged using (dt, tag_name)
left join seen using (dt, window_days)
