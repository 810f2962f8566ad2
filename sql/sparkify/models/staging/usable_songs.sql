/*---
description: One row per staged song that has its ids, its title and its artist
---*/
select *
from staging.songs
where song_id is not null and title is not null and artist_id is not null and artist_name is not null
