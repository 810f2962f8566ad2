/*---
description: One row per dimension key that ODS has more than once. The last one loaded wins.
checks:
  - name: no dimension key is repeated
    expect: copies = 1
    severity: warn
---*/
with keys as (
  select 'user_profile' as dimension, user_id as key from ods.user_profile
  union all
  select 'ad_meta', ad_id || ' in ' || campaign_id from ods.ad_meta
  union all
  select 'ad_slot', ad_slot_id from ods.ad_slot
)

select dimension, key, count(*) as copies
from keys
where key is not null
group by all
having copies > 1
