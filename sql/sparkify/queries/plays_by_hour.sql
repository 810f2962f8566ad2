/*---
description: Plays in each hour of the day, in UTC
chart: bar
---*/
select hour, count(*) as plays
from star.songplays
join star.time using (start_time)
group by hour
order by hour
