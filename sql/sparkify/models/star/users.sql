/*---
description: One row per user, as of their latest event
grain: [user_id]
checks:
  - not_null: [level]
---*/
select user_id, first_name, last_name, gender, level
from staging.events
where user_id is not null and ts is not null and level is not null
qualify row_number() over (
  partition by user_id
  order by ts desc, item_in_session desc, _file desc, _row desc
) = 1
