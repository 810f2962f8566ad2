/*---
description: One row per song, as last read
grain: [song_id]
checks:
  - not_null: [title, artist_id]
  - references: { artist_id: star.artists.artist_id }
---*/
select song_id, title, artist_id, nullif(year, 0) as year, duration
from staging.usable_songs
qualify row_number() over (partition by song_id order by _file desc, _row desc) = 1
