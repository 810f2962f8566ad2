/*---
description: One row per event, as it was first received
partition: dt
grain: [id]
checks:
  - not_null: [anonymous_id, ts, name]
---*/
select id, anonymous_id, user_id, ts, received_at, name, url, campaign, properties, dt
from raw.events
qualify row_number() over (partition by id order by received_at, _file, _row) = 1
