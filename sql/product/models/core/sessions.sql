/*---
description: One row per run of events on one device with no gap of over 30 minutes
partition: dt
grain: [session_id]
columns:
  session_id: The id of its first event
  dt: The day on which it started
  user_id: Who signed in during it, or else the device's user. NULL if it has none.
  campaign: That of its first event
checks:
  - expect: ended_at >= started_at
---*/
with gaps as (
  select
    id, anonymous_id, user_id, ts, url, campaign,
    ts - lag(ts) over (partition by anonymous_id order by ts, id) as idle
  from core.events
),

numbered as (
  select
    *,
    sum(case when idle <= interval 30 minute then 0 else 1 end)
      over (partition by anonymous_id order by ts, id) as session_no
  from gaps
),

sessions as (
  select
    anonymous_id,
    first(id order by ts, id) as session_id,
    first(user_id order by ts, id) filter (user_id is not null) as user_id,
    min(ts) as started_at,
    max(ts) as ended_at,
    count(*) as events,
    first(url order by ts, id) as landing_url,
    first(campaign order by ts, id) as campaign
  from numbered
  group by anonymous_id, session_no
)

select
  session_id,
  anonymous_id,
  coalesce(sessions.user_id, identities.user_id) as user_id,
  started_at,
  ended_at,
  events,
  landing_url,
  campaign,
  started_at::date as dt
from sessions
left join core.identities using (anonymous_id)
