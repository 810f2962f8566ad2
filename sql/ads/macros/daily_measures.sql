-- One row per id per day, with its counts, amounts and ratios.
-- facts names a table or a CTE with the columns dt, id, fact and amount.
create macro daily_measures(facts) as table
with totals as (
  select
    dt,
    id,
    count(*) filter (fact = 'impression') as impressions,
    count(*) filter (fact = 'click') as clicks,
    count(*) filter (fact = 'conversion') as conversions,
    coalesce(sum(amount) filter (fact = 'conversion'), 0)::decimal(18, 4) as gmv_amount,
    coalesce(sum(amount) filter (fact = 'cost'), 0)::decimal(18, 4) as cost
  from query_table(facts)
  group by all
)

select
  *,
  ratio(clicks, impressions, 5) as ctr,
  ratio(conversions, clicks, 5) as cvr,
  ratio(1000 * gmv_amount, impressions, 5) as rpm,
  ratio(gmv_amount, cost, 5) as roi
from totals;
