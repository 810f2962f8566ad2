name: a user has the level of their latest event
model: star.users
given:
  staging.events:
    - { user_id: 7, ts: 2000, level: paid }
    - { user_id: 7, ts: 1000, level: free }
    - { user_id: null, ts: 3000, level: free }
expect:
  - { user_id: 7, level: paid }
