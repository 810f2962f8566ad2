name: a change of plan is no churn, and a second start is a return
model: core.mrr_changes
given:
  raw.subscriptions:
    - { user_id: 7, monthly_price: 10, started_on: 2026-03-01, ended_on: 2026-03-05 }
    - { user_id: 7, monthly_price: 30, started_on: 2026-03-05, ended_on: 2026-03-09 }
    - { user_id: 7, monthly_price: 10, started_on: 2026-03-20 }
expect:
  - { dt: 2026-03-01, movement: new, change: 10 }
  - { dt: 2026-03-05, movement: expansion, change: 20 }
  - { dt: 2026-03-09, movement: churn, change: -30 }
  - { dt: 2026-03-20, movement: return, change: 10 }
