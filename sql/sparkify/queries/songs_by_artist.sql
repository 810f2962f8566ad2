/*---
description: The songs of the artists with a name
params: { name: The Quiet Rivers }
---*/
select song_id, title, artist_id, year, duration
from star.songs
join star.artists using (artist_id)
where name = $name
order by title, song_id
