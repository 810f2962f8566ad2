name: each event is kept, rejected, a duplicate or invalid
model: dwd.event_outcomes
given:
  ods.ad_event_log:
    - &click {
        dt: 2026-03-01,
        event_id: e1,
        event_time: '2026-03-01 10:00:00',
        event_type: click,
        campaign_id: c1,
      }
    - { <<: *click, dt: 2026-03-02 }
    - { <<: *click, event_id: e2, event_time: yesterday }
    - { <<: *click, event_id: e3, is_valid: 0 }
expect:
  - { dt: 2026-03-01, event_id: e1, outcome: kept }
  - { dt: 2026-03-02, event_id: e1, outcome: duplicate }
  - { dt: 2026-03-01, event_id: e2, outcome: rejected }
  - { dt: 2026-03-01, event_id: e3, outcome: invalid }
