/*---
description: One row per day per user who was seen on it or in the six days before
partition: dt
grain: [dt, user_id]
columns:
  tags: Names from dws.tag_dict, in the order of tag_id
checks:
  - name: no count or amount is negative
    expect: least(feature_7d_impressions, feature_7d_clicks, feature_7d_conversions, feature_7d_gmv) >= 0
  - name: every ratio is finite
    expect: isfinite(feature_7d_ctr) and isfinite(feature_7d_cvr)
  - expect: tag_cnt = len(tags)
---*/
with weeks as (
  select days.dt, earlier.dt as day
  from dwd.days
  join dwd.days as earlier on earlier.dt between days.dt - 6 and days.dt
),

features as (
  select
    weeks.dt,
    user_id,
    sum(imp_cnt)::bigint as feature_7d_impressions,
    sum(clk_cnt)::bigint as feature_7d_clicks,
    sum(conv_cnt)::bigint as feature_7d_conversions,
    sum(gmv_amount)::decimal(18, 4) as feature_7d_gmv,
    ratio(feature_7d_clicks, feature_7d_impressions, 5) as feature_7d_ctr,
    ratio(feature_7d_conversions, feature_7d_clicks, 5) as feature_7d_cvr,
    count(*) filter (imp_cnt + clk_cnt > 0) as feature_7d_active_days,
    max(if(day = weeks.dt, imp_cnt, 0)) as feature_day_impressions,
    max(if(day = weeks.dt, clk_cnt, 0)) as feature_day_clicks,
    max(if(day = weeks.dt, conv_cnt, 0)) as feature_day_conversions,
    max(if(day = weeks.dt, gmv_amount, 0)) as feature_day_gmv,
    max(last_event_time) as last_event_time
  from weeks
  join dws.user_daily on user_daily.dt = weeks.day
  group by weeks.dt, user_id
)

-- Rates are compared as whole numbers, so that rounding never earns a tag.
select
  dt,
  user_id,
  list_filter([
    if(feature_7d_active_days >= 3, 'high_active_7d', null),
    if(feature_7d_impressions >= 50 and 100 * feature_7d_clicks >= 4 * feature_7d_impressions, 'high_ctr_7d', null),
    if(feature_7d_clicks >= 10 and 100 * feature_7d_conversions >= 6 * feature_7d_clicks, 'high_cvr_7d', null),
    if(feature_7d_gmv >= 300, 'high_value_7d', null),
    if(feature_day_clicks >= 3, 'ad_clicker', null),
    if(feature_day_impressions >= 20, 'ad_viewer', null),
    if(feature_day_conversions >= 1, 'converter', null),
    if(feature_day_impressions > 0 and feature_day_clicks + feature_day_conversions = 0, 'bounce_user', null)
  ], lambda tag: tag is not null) as tags,
  len(tags) as tag_cnt,
  * exclude (dt, user_id)
from features
