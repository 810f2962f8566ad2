- name: a session goes past midnight, and ends after 30 idle minutes
  model: core.sessions
  given:
    core.events:
      - { id: a, anonymous_id: x, ts: 2026-03-01 23:45:00 }
      - { id: b, anonymous_id: x, ts: 2026-03-02 00:15:00 }
      - { id: c, anonymous_id: x, ts: 2026-03-02 00:45:01 }
  expect:
    - { session_id: a, dt: 2026-03-01, events: 2 }
    - { session_id: c, dt: 2026-03-02, events: 1 }

- name: an anonymous session belongs to the first user of its device
  model: core.sessions
  given:
    core.events:
      - { id: a, anonymous_id: x, ts: 2026-03-01 10:00:00 }
      - { id: b, anonymous_id: x, ts: 2026-03-02 10:00:00, user_id: 7 }
      - { id: c, anonymous_id: x, ts: 2026-03-03 10:00:00, user_id: 8 }
      - { id: d, anonymous_id: y, ts: 2026-03-03 10:00:00 }
  expect:
    - { session_id: a, user_id: 7 }
    - { session_id: b, user_id: 7 }
    - { session_id: c, user_id: 8 }
    - { session_id: d, user_id: null }
