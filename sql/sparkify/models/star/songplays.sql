/*---
description: One row per play
grain: [songplay_id]
columns:
  level: The user's level at the time of the play
  song_id: NULL when no song has this title and artist
checks:
  - not_null: [start_time, user_id, level, session_id]
  - references:
      user_id: star.users.user_id
      song_id: star.songs.song_id
      artist_id: star.artists.artist_id
      start_time: star.time.start_time
---*/
with plays as (
  select *
  from staging.events
  where page = 'NextSong'
    and ts is not null and user_id is not null and session_id is not null and level is not null
  qualify row_number() over (partition by user_id, session_id, item_in_session, ts order by _file, _row) = 1
),

-- A song can be found under any name that its artist has been staged with.
catalogue as (
  select song_id, artist_id, duration, trim(title) as song_title, name
  from star.songs
  join (select distinct artist_id, trim(artist_name) as name from staging.usable_songs) using (artist_id)
),

matched as (
  select plays.*, song_id, artist_id
  from plays
  left join catalogue on song_title = trim(song) and name = trim(artist)
  qualify row_number() over (
    partition by user_id, session_id, item_in_session, ts
    order by abs(duration - length) nulls last, song_id
  ) = 1
)

select
  row_number() over (order by ts, user_id, session_id, item_in_session) - 1 as songplay_id,
  make_timestamptz(ts * 1000) as start_time,
  user_id,
  level,
  song_id,
  artist_id,
  session_id,
  location,
  user_agent
from matched
