/*---
description: One row per user per day, from the day of registering, as last loaded
partition: dt
grain: [dt, user_id]
---*/
with latest as (
  select user_id, gender, age, region, device_type, register_dt
  from ods.user_profile
  where user_id is not null
  qualify row_number() over (partition by user_id order by _file desc, _row desc) = 1
)

select days.dt, latest.*
from dwd.days
cross join latest
where register_dt is null or register_dt <= days.dt
