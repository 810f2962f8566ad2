name: of an event that came twice, the first is kept
model: core.events
given:
  raw.events:
    - { id: a, received_at: 2026-03-02 01:00:00, url: /again }
    - { id: a, received_at: 2026-03-01 23:00:00, url: /first }
    - { id: b, received_at: 2026-03-01 23:00:00, url: /other }
expect:
  - { id: a, url: /first }
  - { id: b, url: /other }
