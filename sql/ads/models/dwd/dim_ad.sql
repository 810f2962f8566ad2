/*---
description: One row per ad in a campaign per day, as last loaded
partition: dt
grain: [dt, ad_id, campaign_id]
---*/
with latest as (
  select ad_id, campaign_id, advertiser_id, ad_type, landing_type, product_id, start_dt, end_dt
  from ods.ad_meta
  where ad_id is not null and campaign_id is not null
  qualify row_number() over (partition by ad_id, campaign_id order by _file desc, _row desc) = 1
)

select days.dt, latest.*
from dwd.days
cross join latest
