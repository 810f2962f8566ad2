/*---
description: One row per day of signing up, with the users who took each step, in order, within 14 days
grain: [dt]
checks:
  - expect: signed_up >= created_project and created_project >= invited_teammate and invited_teammate >= subscribed
---*/
with early_events as (
  select user_id, name, ts
  from core.events
  join raw.users using (user_id)
  where name in ('project_created', 'teammate_invited', 'subscribed')
    and ts between signed_up_at and signed_up_at + interval 14 day
),

created as (
  select user_id, min(ts) as created_at
  from early_events
  where name = 'project_created'
  group by user_id
),

invited as (
  select user_id, min(ts) as invited_at
  from early_events
  join created using (user_id)
  where name = 'teammate_invited' and ts >= created_at
  group by user_id
),

paying as (
  select user_id, min(ts) as subscribed_at
  from early_events
  join invited using (user_id)
  where name = 'subscribed' and ts >= invited_at
  group by user_id
)

select
  signed_up_at::date as dt,
  count(*) as signed_up,
  count(created_at) as created_project,
  count(invited_at) as invited_teammate,
  count(subscribed_at) as subscribed
from raw.users
left join created using (user_id)
left join invited using (user_id)
left join paying using (user_id)
group by dt
