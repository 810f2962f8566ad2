/*---
description: One row per logged event, parsed, with what becomes of it
partition: dt
columns:
  outcome: kept, rejected, duplicate or invalid, by the first step that removes it
  reason: Why a rejected row was rejected
---*/
with parsed as (
  select
    * replace (
      lower(trim(event_type)) as event_type,
      case
        when regexp_full_match(event_time, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)?')
          then try_cast(event_time as timestamptz)
        when regexp_full_match(event_time, '\d{10}') then make_timestamptz(event_time::bigint * 1000000)
        when regexp_full_match(event_time, '\d{13}') then make_timestamptz(event_time::bigint * 1000)
      end as event_time
    )
  from ods.ad_event_log
),

judged as (
  select
    *,
    coalesce(is_valid <> 1, false) as is_invalid,
    case
      when event_id is null then 'no id'
      when campaign_id is null then 'no campaign'
      when event_time is null then 'bad timestamp'
      when event_type is null or event_type not in ('impression', 'click') then 'bad event type'
    end as reason
  from parsed
),

ranked as (
  select
    *,
    row_number() over (
      partition by dt, event_id
      order by reason is null desc, event_time desc, is_invalid desc, _file desc, _row desc
    ) as copy_number
  from judged
),

readable as (
  select distinct dt, event_id from judged where reason is null
)

select
  ranked.* exclude (is_invalid, copy_number, _file, _row),
  case
    when reason is not null then 'rejected'
    when copy_number > 1 or day_before.event_id is not null then 'duplicate'
    when is_invalid then 'invalid'
    else 'kept'
  end as outcome
from ranked
left join readable as day_before on day_before.dt = ranked.dt - 1 and day_before.event_id = ranked.event_id
