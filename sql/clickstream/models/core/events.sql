/*---
description: One row per event, with repeats removed and missing labels filled in
partition: event_date
columns:
  event_hour: The hour in the project's time zone. NULL when the log has no time of day.
  event_type: As logged, or else page_<page_number>, or else unknown
  price: The product's list price. NULL when the log has none.
checks:
  - not_null: [event_date, session_id, event_type, category_name, country, device]
  - expect: price >= 0
    severity: warn
---*/
with logged as (
  select * exclude (_file, _row) from raw.events
),

-- Without a position or a time, two equal rows may be two real clicks.
events as (
  select distinct * from logged where event_sequence is not null or event_time is not null
  union all
  select * from logged where event_sequence is null and event_time is null
)

select
  event_date,
  event_time,
  hour(event_time)::integer as event_hour,
  strftime(event_date, '%Y-%m') as event_month,
  dayname(event_date) as day_of_week,
  session_id,
  user_id,
  event_sequence,
  coalesce(event_type, 'page_' || page_number, 'unknown') as event_type,
  category_id,
  case
    when category_id is null then 'Other'
    when not regexp_full_match(category_id, '[+-]?\d+(\.\d*)?') then category_id
    when category_id::double = 1 then 'Trousers'
    when category_id::double = 2 then 'Skirts'
    when category_id::double = 3 then 'Blouses'
    when category_id::double = 4 then 'Sale'
    else 'Other'
  end as category_name,
  product_id,
  price,
  price_secondary,
  page_number,
  page_id,
  colour,
  location,
  model_photography,
  coalesce(device, 'unknown') as device,
  coalesce(country, 'unknown') as country,
  region
from events
