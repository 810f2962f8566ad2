/*---
description: One row per day and measure, as each layer has it
partition: dt
grain: [dt, measure]
checks:
  - expect: dwd = campaigns and dwd = advertisers and dwd = overview
  - name: dws.user_daily has the DWD rows that have a user
    expect: dwd_with_user = users
---*/
with details as (
  select dt, user_id is not null as has_user, count(*) as impressions
  from dwd.ad_impression_detail group by all
  union all by name
  select dt, user_id is not null as has_user, count(*) as clicks
  from dwd.ad_click_detail group by all
  union all by name
  select dt, user_id is not null as has_user, count(*) as conversions, sum(gmv_amount) as gmv
  from dwd.ad_conversion_detail group by all
  union all by name
  select dt, false as has_user, cost from dwd.campaign_day_cost
),

layers as (
  select dt, 'dwd' as layer, impressions, clicks, conversions, gmv, cost from details
  union all
  select dt, 'dwd_with_user', impressions, clicks, conversions, gmv, 0 from details where has_user
  union all
  select dt, 'campaigns', impressions, clicks, conversions, gmv_amount, cost from dws.campaign_daily
  union all
  select dt, 'advertisers', impressions, clicks, conversions, gmv_amount, cost from dws.advertiser_daily
  union all
  select dt, 'overview', impressions, clicks, conversions, gmv, cost from ads.kpi_overview_daily
  union all
  select dt, 'users', sum(imp_cnt)::bigint, sum(clk_cnt)::bigint, sum(conv_cnt)::bigint, sum(gmv_amount), 0
  from dws.user_daily group by dt
)

select
  dt,
  measure,
  sum(if(layer = 'dwd', amount, 0)) as dwd,
  sum(if(layer = 'campaigns', amount, 0)) as campaigns,
  sum(if(layer = 'advertisers', amount, 0)) as advertisers,
  sum(if(layer = 'overview', amount, 0)) as overview,
  sum(if(layer = 'dwd_with_user', amount, 0)) as dwd_with_user,
  sum(if(layer = 'users', amount, 0)) as users
from layers
unpivot (amount for measure in (impressions, clicks, conversions, gmv, cost))
group by dt, measure
