/*---
description: One row per instant at which a play started. Its parts are in UTC.
grain: [start_time]
columns:
  week: The ISO week, of week_year
  weekday: 0 for Sunday, to 6 for Saturday
---*/
with instants as (
  select distinct start_time, start_time at time zone 'UTC' as utc from star.songplays
)

select
  start_time,
  hour(utc) as hour,
  day(utc) as day,
  week(utc) as week,
  month(utc) as month,
  year(utc) as year,
  dayofweek(utc) as weekday,
  isoyear(utc) as week_year
from instants
