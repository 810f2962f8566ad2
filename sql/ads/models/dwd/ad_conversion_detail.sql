/*---
description: One row per conversion, with its ad
partition: dt
grain: [dt, conv_id]
checks:
  - expect: gmv_amount >= 0
  - not_null: [ad_id]
    severity: warn
  - name: an order has one conversion
    unique: [order_id]
    severity: warn
  - name: conv_time is on dt or the day after
    expect: conv_time >= dt and conv_time < dt + 2
    severity: warn
---*/
select
  dt,
  conv_id,
  conv_time,
  user_id,
  ad_id,
  campaign_id,
  advertiser_id,
  product_id,
  order_id,
  coalesce(gmv_amount, 0) as gmv_amount
from dwd.conversion_outcomes
left join dwd.dim_ad using (dt, ad_id, campaign_id)
where outcome = 'kept'
