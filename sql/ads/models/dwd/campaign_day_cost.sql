/*---
description: One row per campaign per day with a cost
partition: dt
grain: [dt, campaign_id]
checks:
  - expect: cost >= 0
---*/
select dt, campaign_id, cost
from dwd.cost_outcomes
where outcome = 'kept'
