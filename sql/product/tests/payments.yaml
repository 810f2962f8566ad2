name: a plan is charged each month, but not on the day that it ends
model: core.payments
given:
  core.days:
    - { dt: 2026-06-01 }
  raw.subscriptions:
    - { subscription_id: 1, monthly_price: 10, started_on: 2026-01-31, ended_on: 2026-04-30 }
expect:
  - { dt: 2026-01-31, amount: 10 }
  - { dt: 2026-02-28, amount: 10 }
  - { dt: 2026-03-31, amount: 10 }
