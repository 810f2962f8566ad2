name: clickstream
timezone: UTC

sources:
  raw.events:
    description: One row per line of the click logs. Only a session and a day are required.
    files: data/**/*.csv
    partition: event_date
    columns:
      session_id: { type: text, required: true, aliases: [user_session] }
      user_id: { type: text, aliases: [visitor_id] }
      event_sequence: { type: integer, aliases: [order] }
      event_time: { type: timestamp, aliases: [timestamp, event_timestamp, datetime] }
      year: integer
      month: integer
      day: integer
      event_date:
        type: date
        required: true
        aliases: [date]
        sql: coalesce(event_time::date, event_date, make_date(year, month, day))
      event_type: { type: text, aliases: [action] }
      category_id: { type: text, aliases: [category, main_category, page 1 (main category)] }
      product_id: { type: text, aliases: [clothing_model, item_id, page 2 (clothing model)] }
      price: { type: 'decimal(18,2)', aliases: [revenue, amount] }
      price_secondary: { type: integer, aliases: [price 2] } # a flag, never summed
      page_number: { type: integer, aliases: [page] }
      page_id: text
      colour: { type: text, aliases: [color] }
      location: text
      model_photography: integer
      device: { type: text, aliases: [device_type] }
      country: text
      region: text
