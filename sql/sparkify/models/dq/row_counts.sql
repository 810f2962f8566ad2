/*---
description: One row, which accounts for every staged play and song
checks:
  - expect: play_events = songplays + duplicates + plays_left_out
  - name: every play has its time, user, session and level
    expect: plays_left_out = 0
    severity: warn
  - name: every song has its ids, title and artist
    expect: songs_left_out = 0
    severity: warn
---*/
with events as (
  select
    (user_id, session_id, item_in_session, ts) as play,
    ts is null or user_id is null or session_id is null or level is null as is_incomplete
  from staging.events
  where page = 'NextSong'
)

select
  count(*) as play_events,
  (select count(*) from star.songplays) as songplays,
  count(*) filter (not is_incomplete) - count(distinct play) filter (not is_incomplete) as duplicates,
  count(*) filter (is_incomplete) as plays_left_out,
  (select count(*) from staging.songs) - (select count(*) from staging.usable_songs) as songs_left_out
from events
