/*---
description: One row per anonymous id on which someone has signed in
grain: [anonymous_id]
columns:
  user_id: The first user who did
checks:
  - not_null: [user_id]
---*/
select anonymous_id, user_id, ts as identified_at
from core.events
where user_id is not null
qualify row_number() over (partition by anonymous_id order by ts, id) = 1
