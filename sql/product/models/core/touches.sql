/*---
description: >-
  One row per session that a campaign led to in the 30 days before a user first subscribed.
  A subscriber with none has one row, for the campaign direct.
grain: [user_id, touch_no]
columns:
  dt: The day on which the user subscribed
  price: The monthly price that they subscribed at
  touches: The number of rows that this user has
checks:
  - not_null: [price]
---*/
with conversions as (
  select user_id, ts, dt, (properties ->> 'price')::decimal(9, 2) as price
  from core.events
  where name = 'subscribed' and user_id is not null
  qualify row_number() over (partition by user_id order by ts, id) = 1
)

select
  c.user_id,
  c.dt,
  c.price,
  s.session_id,
  coalesce(s.campaign, 'direct') as campaign,
  row_number() over (partition by c.user_id order by s.started_at, s.session_id) as touch_no,
  count(*) over (partition by c.user_id) as touches
from conversions c
left join core.sessions s
  on s.user_id = c.user_id
  and s.campaign is not null
  and s.started_at between c.ts - interval 30 day and c.ts
