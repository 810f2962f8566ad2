/*---
description: One row per ad slot per day, as last loaded
partition: dt
grain: [dt, ad_slot_id]
---*/
with latest as (
  select ad_slot_id, slot_type, app, position, price_factor
  from ods.ad_slot
  where ad_slot_id is not null
  qualify row_number() over (partition by ad_slot_id order by _file desc, _row desc) = 1
)

select days.dt, latest.*
from dwd.days
cross join latest
