/*---
description: One row per day with an event
partition: dt
grain: [dt]
---*/
select distinct dt
from core.events
