/*---
description: The artists with a name
params: { name: The Quiet Rivers }
---*/
select *
from star.artists
where name = $name
order by artist_id
