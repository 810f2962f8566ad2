- name: a repeated click counts once, unless nothing tells it from a second click
  model: core.events
  given:
    raw.events:
      - { event_date: 2026-03-01, session_id: a, event_sequence: 1 }
      - { event_date: 2026-03-01, session_id: a, event_sequence: 1 }
      - { event_date: 2026-03-01, session_id: b }
      - { event_date: 2026-03-01, session_id: b }
  expect: [{ session_id: a }, { session_id: b }, { session_id: b }]

- name: a category's number becomes its name
  model: core.events
  given:
    raw.events:
      - { session_id: a, category_id: 1 }
      - { session_id: b, category_id: shoes }
      - { session_id: c, category_id: null }
  expect:
    - { session_id: a, category_name: Trousers }
    - { session_id: b, category_name: shoes }
    - { session_id: c, category_name: Other }
