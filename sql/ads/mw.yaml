name: ads
timezone: Asia/Shanghai

# ODS: the files as they came. Times stay text until DWD parses them. A row that can't be loaded
# at all, such as one with no dt, goes to the source's _rejects table; dq.load_rejects warns of it.
sources:
  ods.ad_event_log:
    description: One row per logged impression or click, repeats included
    files: data/**/ods_ad_event_log*.csv
    partition: dt
    max_rejects: 1000
    columns:
      event_id: text
      event_time: text
      dt: { type: date, required: true }
      user_id: text
      ad_id: text
      campaign_id: text
      creative_id: text
      site_id: text
      event_type: text
      device: text
      session_id: text
      ad_slot_id: text
      page_id: text
      is_valid: integer
      ip: text
      user_agent: text

  ods.conversion_log:
    description: One row per logged conversion, repeats included
    files: data/**/ods_conversion_log*.csv
    partition: dt
    max_rejects: 1000
    columns:
      conv_id: text
      conv_time: text
      dt: { type: date, required: true }
      user_id: text
      ad_id: text
      campaign_id: text
      order_id: text
      gmv_amount: decimal(18,4)

  ods.ad_cost:
    description: One row per campaign per day, and one more each time its cost is restated
    files: data/**/ods_ad_cost*.csv
    partition: dt
    max_rejects: 1000
    columns:
      dt: { type: date, required: true }
      campaign_id: text
      cost: decimal(18,4)

  ods.user_profile:
    description: One row per version of a user
    files: data/**/ods_user_profile*.csv
    columns:
      user_id: text
      gender: text
      age: integer
      region: text
      device_type: text
      register_dt: date

  ods.ad_meta:
    description: One row per version of an ad in a campaign
    files: data/**/ods_ad_meta*.csv
    columns:
      ad_id: text
      campaign_id: text
      advertiser_id: text
      ad_type: text
      landing_type: text
      product_id: text
      start_dt: date
      end_dt: date

  ods.ad_slot:
    description: One row per version of an ad slot
    files: data/**/ods_ad_slot*.csv
    columns:
      ad_slot_id: text
      slot_type: text
      app: text
      position: text
      price_factor: decimal(18,4)
