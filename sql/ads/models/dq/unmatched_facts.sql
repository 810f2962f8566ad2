/*---
description: One row per day and fact, with how many rows found no advertiser or slot
partition: dt
grain: [dt, fact]
checks:
  - name: every fact has an advertiser
    expect: no_advertiser = 0
    severity: warn
  - name: every event has a known slot
    expect: no_slot = 0
    severity: warn
---*/
with facts as (
  select dt, 'impressions' as fact, advertiser_id, ad_slot_id from dwd.ad_impression_detail
  union all
  select dt, 'clicks', advertiser_id, ad_slot_id from dwd.ad_click_detail
  union all
  select dt, 'conversions', advertiser_id, null from dwd.ad_conversion_detail
)

select
  dt,
  fact,
  count(*) as row_count,
  count(*) filter (advertiser_id is null) as no_advertiser,
  ratio(no_advertiser, row_count, 5) as no_advertiser_share,
  count(*) filter (fact <> 'conversions' and slot.ad_slot_id is null) as no_slot,
  ratio(no_slot, row_count, 5) as no_slot_share
from facts
left join dwd.dim_ad_slot as slot using (dt, ad_slot_id)
group by dt, fact
