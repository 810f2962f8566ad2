-- One row per valid event of one type, with its ad and slot.
create macro event_detail(wanted_type) as table
select
  dt,
  event_id,
  event_time,
  user_id,
  session_id,
  ad_id,
  campaign_id,
  creative_id,
  advertiser_id,
  ad_type,
  landing_type,
  product_id,
  site_id,
  page_id,
  ad_slot_id,
  slot_type,
  app,
  position,
  price_factor,
  device,
  user_agent,
  ip,
  event_type
from dwd.event_outcomes
left join dwd.dim_ad using (dt, ad_id, campaign_id)
left join dwd.dim_ad_slot using (dt, ad_slot_id)
where outcome = 'kept' and event_type = wanted_type;
