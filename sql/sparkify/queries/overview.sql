/*---
description: How many plays there are, how many matched a song, and how many songs there are
chart: { type: headline, percent: [matched_share] }
---*/
select
  count(*) as plays,
  count(song_id) as matched_plays,
  ratio(matched_plays, plays, 5) as matched_share,
  (select count(*) from star.songs) as songs
from star.songplays
