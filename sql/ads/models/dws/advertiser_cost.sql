/*---
description: One row per advertiser of each campaign with a cost, with its share of that cost
partition: dt
grain: [dt, campaign_id, advertiser_id]
columns:
  advertiser_id: unknown for a campaign that has none in dwd.dim_ad
  cost: An equal share. What does not divide goes to the lowest advertiser_id.
checks:
  - expect: cost >= 0
---*/
with advertisers as (
  select distinct dt, campaign_id, advertiser_id from dwd.dim_ad where advertiser_id is not null
),

shares as (
  select
    dt,
    campaign_id,
    coalesce(advertiser_id, 'unknown') as advertiser_id,
    (cost * 10000::decimal(38, 0))::bigint as units,
    count(*) over (partition by dt, campaign_id) as ways,
    row_number() over (partition by dt, campaign_id order by advertiser_id) = 1 as is_lowest
  from dwd.campaign_day_cost
  left join advertisers using (dt, campaign_id)
)

select
  dt,
  campaign_id,
  advertiser_id,
  ratio(units // ways + if(is_lowest, units % ways, 0), 10000, 4)::decimal(18, 4) as cost
from shares
