/*---
description: One row per artist. Two artists may share a name.
grain: [artist_id]
columns:
  name: The most frequent of its names, then the shortest
  location: From the same song as latitude and longitude, the one with most of the three
checks:
  - not_null: [name]
---*/
with names as (
  select artist_id, artist_name as name
  from staging.usable_songs
  group by artist_id, artist_name
  qualify row_number() over (
    partition by artist_id
    order by count(*) desc, length(artist_name), artist_name
  ) = 1
),

places as (
  select artist_id, artist_location as location, artist_latitude as latitude, artist_longitude as longitude
  from staging.usable_songs
  qualify row_number() over (
    partition by artist_id
    order by
      (artist_location is null)::int + (artist_latitude is null)::int + (artist_longitude is null)::int,
      song_id,
      _file desc,
      _row desc
  ) = 1
)

select *
from names
join places using (artist_id)
