/*---
description: One row per advertiser per day. What has no advertiser goes to unknown.
partition: dt
grain: [dt, advertiser_id]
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
  select dt, advertiser_id, 'impression' as fact, 0 as amount from dwd.ad_impression_detail
  union all
  select dt, advertiser_id, 'click', 0 from dwd.ad_click_detail
  union all
  select dt, advertiser_id, 'conversion', gmv_amount from dwd.ad_conversion_detail
  union all
  select dt, advertiser_id, 'cost', cost from dws.advertiser_cost
),

assigned as (
  select dt, coalesce(advertiser_id, 'unknown') as id, fact, amount from facts
)

select * rename (id as advertiser_id) from daily_measures(assigned)
