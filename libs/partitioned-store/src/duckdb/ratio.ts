/**
 * `ratio(a, b, places)`: a / b as an exact decimal, halves away from zero, NULL when b is 0.
 *
 * DuckDB divides decimals as doubles, which misrounds halves. A double is still good enough when
 * the scaled quotient is small and clearly not a half, and that is nearly always. Otherwise both
 * sides are brought to one scale, read as 128-bit integers, and divided exactly.
 */
export const RATIO_MACROS = `
create macro mw_exact(x) as
  case when typeof(x) in ('DOUBLE', 'FLOAT') then x::varchar::decimal(38, 18)::varchar
  else x::varchar end;
create macro mw_scale(t) as strlen(split_part(t, '.', 2));
create macro mw_units(t, zeros) as
  (replace(t, '.', '') || repeat('0', greatest(zeros, 0)))::hugeint;
create macro mw_divide(n, d) as (2 * n + sign(n) * abs(d)) // (2 * d);
create macro mw_quotient(a, b, places) as mw_divide(
  mw_units(a, mw_scale(b) + places - mw_scale(a)),
  mw_units(b, mw_scale(a) - places - mw_scale(b)));
create macro mw_rounded(q, a, b, places) as case
  when b = 0 or q is null then null
  when abs(q) < 1e11 and abs(q - round(q)) < 0.499 then q::bigint::decimal(38, 0)
  else mw_quotient(mw_exact(a), mw_exact(b), places)::decimal(38, 0) end;
create macro ratio(a, b, places) as case
  when places between 0 and 17
  then mw_rounded(a::double / b::double * pow(10, places), a, b, places)
    * round(pow(0.1, places)::decimal(18, 17), places)
  else error('ratio takes 0 to 17 places') end`;
