name: product
timezone: UTC

sources:
  raw.events:
    description: One row per event as it was received, repeats included
    files: data/events/**/*.jsonl
    partition: dt
    columns:
      id: { type: text, required: true }
      anonymous_id: { type: text, required: true } # of the browser or device
      user_id: integer # once the visitor has signed up or logged in
      ts: { type: timestamp, required: true } # when it happened
      received_at: { type: timestamp, required: true }
      name: { type: text, required: true }
      url: text
      campaign: text # on the event that a campaign's link led to
      properties: json
      dt: { type: date, sql: 'ts::date' }

  raw.users:
    description: One row per user, as of last night
    files: data/users.csv
    on_change: replace
    columns:
      user_id: { type: integer, required: true }
      signed_up_at: { type: timestamp, required: true }
      country: text
      plan: text
      last_seen: timestamp

  raw.subscriptions:
    description: One row per period in which a user had one paid plan, as of last night
    files: data/subscriptions.csv
    on_change: replace
    columns:
      subscription_id: { type: integer, required: true }
      user_id: { type: integer, required: true }
      plan: text
      monthly_price: { type: 'decimal(9,2)', required: true }
      started_on: { type: date, required: true }
      ended_on: date # the first day without it, or NULL while it lasts
