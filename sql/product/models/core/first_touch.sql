/*---
description: One row per user with a session, about their first. It may be from before they signed up.
grain: [user_id]
columns:
  campaign: direct, if no campaign led to it
---*/
select
  user_id,
  session_id,
  started_at as first_seen_at,
  landing_url,
  coalesce(campaign, 'direct') as campaign
from core.sessions
where user_id is not null
qualify row_number() over (partition by user_id order by started_at, session_id) = 1
