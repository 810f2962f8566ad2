/*---
description: One row per campaign per day with any event, conversion or cost
partition: dt
grain: [dt, campaign_id]
columns:
  rpm: GMV per thousand impressions
  roi: GMV over cost. 1 is break-even on sales, not on profit.
checks:
  - name: no count or amount is negative
    expect: least(impressions, clicks, conversions, gmv_amount, cost, roi) >= 0
  - name: every ratio is finite
    expect: isfinite(ctr) and isfinite(cvr) and isfinite(rpm) and isfinite(roi)
  - name: ctr and cvr are at most 1
    expect: ctr <= 1 and cvr <= 1
    severity: warn
---*/
with facts as (
  select dt, campaign_id as id, 'impression' as fact, 0 as amount from dwd.ad_impression_detail
  union all
  select dt, campaign_id, 'click', 0 from dwd.ad_click_detail
  union all
  select dt, campaign_id, 'conversion', gmv_amount from dwd.ad_conversion_detail
  union all
  select dt, campaign_id, 'cost', cost from dwd.campaign_day_cost
)

select * rename (id as campaign_id) from daily_measures(facts)
