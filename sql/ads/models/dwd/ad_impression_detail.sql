/*---
description: One row per valid impression, with its ad and slot
partition: dt
grain: [dt, event_id]
checks:
  - not_null: [ad_id, creative_id]
    severity: warn
  - name: event_time is on dt or the day after
    expect: event_time >= dt and event_time < dt + 2
    severity: warn
---*/
select * from event_detail('impression')
