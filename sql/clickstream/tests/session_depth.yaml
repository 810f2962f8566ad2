name: sessions are counted by their number of events
model: mr.session_depth
given:
  core.events: [{ session_id: a }, { session_id: a }, { session_id: b }, { session_id: c }]
expect:
  - { pages_per_session: 1, session_count: 2 }
  - { pages_per_session: 2, session_count: 1 }
