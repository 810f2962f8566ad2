name: growth and retention look one day back
model: ads.advertiser_dashboard_daily
given:
  dwd.days: [{ dt: 2026-03-01 }, { dt: 2026-03-02 }]
  dws.advertiser_daily:
    - { dt: 2026-03-01, advertiser_id: stays, gmv_amount: 100, cost: 10 }
    - { dt: 2026-03-02, advertiser_id: stays, gmv_amount: 125, cost: 10 }
    - { dt: 2026-03-01, advertiser_id: leaves, gmv_amount: 40, cost: 5 }
expect:
  - { dt: 2026-03-01, advertiser_id: stays, revenue_growth_rate: null, retention_flag: null }
  - { dt: 2026-03-01, advertiser_id: leaves, revenue_growth_rate: null, retention_flag: null }
  - { dt: 2026-03-02, advertiser_id: stays, revenue_growth_rate: 0.25, retention_flag: 1 }
  - { dt: 2026-03-02, advertiser_id: leaves, revenue_growth_rate: -1, retention_flag: 0 }
