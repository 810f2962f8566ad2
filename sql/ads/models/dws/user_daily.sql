/*---
description: One row per user per day with an impression, click or conversion
partition: dt
grain: [dt, user_id]
checks:
  - name: no count or amount is negative
    expect: least(imp_cnt, clk_cnt, conv_cnt, gmv_amount, active_campaign_cnt) >= 0
  - name: every ratio is finite
    expect: isfinite(ctr) and isfinite(cvr)
  - name: ctr and cvr are at most 1
    expect: ctr <= 1 and cvr <= 1
    severity: warn
---*/
with facts as (
  select dt, user_id, campaign_id, event_time, 'impression' as fact, 0 as amount
  from dwd.ad_impression_detail
  union all
  select dt, user_id, campaign_id, event_time, 'click', 0 from dwd.ad_click_detail
  union all
  select dt, user_id, campaign_id, conv_time, 'conversion', gmv_amount from dwd.ad_conversion_detail
)

select
  dt,
  user_id,
  count(*) filter (fact = 'impression') as imp_cnt,
  count(*) filter (fact = 'click') as clk_cnt,
  count(*) filter (fact = 'conversion') as conv_cnt,
  sum(amount)::decimal(18, 4) as gmv_amount,
  count(distinct campaign_id) as active_campaign_cnt,
  max(event_time) as last_event_time,
  ratio(clk_cnt, imp_cnt, 5) as ctr,
  ratio(conv_cnt, clk_cnt, 5) as cvr
from facts
where user_id is not null
group by dt, user_id
