/*---
description: How many songs the artists with a name have
params: { name: The Quiet Rivers }
---*/
select $name::text as name, count(*) as song_count
from star.songs
join star.artists using (artist_id)
where artists.name = $name
