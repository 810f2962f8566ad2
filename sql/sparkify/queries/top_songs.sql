/*---
description: The ten most played songs of the catalogue
chart: { type: table, columns: [title, artist, plays] }
---*/
select song_id, title, name as artist, count(*) as plays
from star.songplays
join star.songs using (song_id, artist_id)
join star.artists using (artist_id)
group by all
order by plays desc, title, song_id
limit 10
