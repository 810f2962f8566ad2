/*---
description: One row per logged conversion, parsed, with what becomes of it
partition: dt
columns:
  outcome: kept, rejected or duplicate, by the first step that removes it
  reason: Why a rejected row was rejected
---*/
with parsed as (
  select
    * replace (
      case
        when regexp_full_match(conv_time, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)?')
          then try_cast(conv_time as timestamptz)
        when regexp_full_match(conv_time, '\d{10}') then make_timestamptz(conv_time::bigint * 1000000)
        when regexp_full_match(conv_time, '\d{13}') then make_timestamptz(conv_time::bigint * 1000)
      end as conv_time
    )
  from ods.conversion_log
),

judged as (
  select
    *,
    case
      when conv_id is null then 'no id'
      when campaign_id is null then 'no campaign'
      when conv_time is null then 'bad timestamp'
      when gmv_amount < 0 then 'negative amount'
    end as reason
  from parsed
),

ranked as (
  select
    *,
    row_number() over (
      partition by dt, conv_id
      order by reason is null desc, conv_time desc, _file desc, _row desc
    ) as copy_number
  from judged
),

readable as (
  select distinct dt, conv_id from judged where reason is null
)

select
  ranked.* exclude (copy_number, _file, _row),
  case
    when reason is not null then 'rejected'
    when copy_number > 1 or day_before.conv_id is not null then 'duplicate'
    else 'kept'
  end as outcome
from ranked
left join readable as day_before on day_before.dt = ranked.dt - 1 and day_before.conv_id = ranked.conv_id
