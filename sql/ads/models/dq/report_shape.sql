/*---
description: One row per day, with the number of rows that each report has for it
partition: dt
grain: [dt]
checks:
  - expect: overview_rows = 1
  - expect: tag_rows = 8
  - name: ranks run from 1 to n
    expect: first_rank = 1 and last_gmv_rank = campaigns and last_roi_rank = campaigns
  - name: all 7 days of the tag window have input
    expect: days_in_window = 7
    severity: warn
---*/
with ranks as (
  select
    dt,
    count(*) as campaigns,
    min(least(rank_by_gmv, rank_by_roi)) as first_rank,
    max(rank_by_gmv) as last_gmv_rank,
    max(rank_by_roi) as last_roi_rank
  from ads.campaign_ranking_daily
  group by dt
)

select
  *,
  (select count(*) from ads.kpi_overview_daily as other where other.dt = days.dt) as overview_rows,
  (select count(*) from ads.tag_effectiveness_daily as other where other.dt = days.dt) as tag_rows,
  (select count(*) from dwd.days as other where other.dt between days.dt - 6 and days.dt) as days_in_window
from dwd.days
left join ranks using (dt)
