/*---
description: The ten most played songs of the catalogue
---*/
select song_id, title, name as artist, count(*) as plays
from star.songplays
join star.songs using (song_id, artist_id)
join star.artists using (artist_id)
group by all
order by plays desc, title, song_id
limit 10
