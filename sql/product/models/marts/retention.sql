/*---
description: One row per week of signing up, per week in which any of those users was active
grain: [cohort_week, week_no]
columns:
  week_no: 0 for the week of signing up
checks:
  - expect: active_users <= cohort_users
---*/
with cohorts as (
  select user_id, date_trunc('week', signed_up_at)::date as cohort_week
  from raw.users
),

sizes as (
  select cohort_week, count(*) as cohort_users
  from cohorts
  group by cohort_week
),

activity as (
  select cohort_week, (dt - cohort_week) // 7 as week_no, count(distinct user_id) as active_users
  from core.user_days
  join cohorts using (user_id)
  where dt >= cohort_week
  group by cohort_week, week_no
)

select cohort_week, week_no, cohort_users, active_users, ratio(active_users, cohort_users, 4) as retention
from activity
join sizes using (cohort_week)
