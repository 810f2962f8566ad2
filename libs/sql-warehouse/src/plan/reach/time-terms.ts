/** The expressions over dates and timestamps that the prover understands. It follows their days. */
import {
  constantInterval,
  constantText,
  constantUnit,
  DAY_MICROS,
  scaled,
  type Interval,
} from './constants.js';
import { chain, dayNumber, type DayMap, type Unit } from './day-map.js';
import { isFormat, periodOf, type Label } from './labels.js';
import { functionName, typeOf, type Expression } from './plan-tree.js';
import { upperOf, type Term } from './relation.js';
import { dayIn, daysBetweenZones, slackIn } from './zones.js';

const ZONED = 'TIMESTAMP WITH TIME ZONE';
const PERIODS: readonly string[] = ['week', 'month', 'quarter', 'year'];
const PARTS_OF_A_DAY: readonly string[] = ['hour', 'minute', 'second', 'millisecond'];

export const isTime = (expression: Expression): boolean =>
  ['DATE', 'TIMESTAMP', ZONED].includes(typeOf(expression));

/** Whether a value is the start of a day, so that any earlier value has an earlier day. */
export function isWholeDay(term: Term, expression: Expression): boolean {
  return typeOf(expression) === 'DATE' || (isTime(expression) && term.midnight === true);
}

/** The days to allow for changes of the clocks when reckoning with a value. */
export function slackOf(expression: Expression, timezone: string): number {
  return typeOf(expression) === ZONED ? slackIn(timezone) : 0;
}

/** The term whose day is between `low` and `high` of this term's day. */
function moved(term: Term, midnight: boolean, low: DayMap, high = low): Term {
  const isExact = !term.upper && JSON.stringify(low) === JSON.stringify(high);
  return {
    variable: term.variable,
    map: chain(term.map, low),
    ...(!isExact && { upper: chain(upperOf(term), high) }),
    midnight,
  };
}

/** A TIMESTAMP as it is after a cast to the zone. One that the clocks skip moves forward. */
export function inZone(term: Term, timezone: string): Term {
  return term.midnight ? term : moved(term, false, [], [slackIn(timezone)]);
}

/** @param termOf Gives the term of an argument. */
export function timeTerm(
  expression: Expression,
  timezone: string,
  termOf: (argument: Expression) => Term,
): Term | undefined {
  const constant = isTime(expression) ? constantTime(expression, timezone) : undefined;
  if (constant) return constant;
  const [first, second, extra] = expression.children ?? [];
  if (!first || extra || expression.expression_class !== 'BOUND_FUNCTION') return undefined;
  const argument = isTime(first) ? first : second;
  if (!argument || !isTime(argument)) return undefined;
  const other = argument === first ? second : first;
  const found = termOf(argument);
  const term = { ...found, midnight: isWholeDay(found, argument) };
  const name = expression.type === 'OPERATOR_CAST' ? 'cast' : functionName(expression);

  if (!isTime(expression)) {
    const format = constantText(other);
    const label = name === 'year' ? name : name === 'strftime' && isFormat(format) && format;
    return label ? labelled(term, label) : undefined;
  }
  const slack = slackOf(expression, timezone);
  switch (name) {
    case 'cast':
      return typeOf(expression) === ZONED ? inZone(term, timezone) : cast(term, expression);
    case '+':
    case '-': {
      const interval = name === '+' || argument === first ? constantInterval(other) : undefined;
      return interval && shifted(term, scaled(interval, name === '+' ? 1 : -1), slack);
    }
    case 'last_day':
      return moved(term, true, [{ endOf: 'month' }]);
    case 'date_trunc':
    case 'datetrunc':
      return truncated(term, constantUnit(other) ?? '', slack);
    case 'time_bucket': {
      const width = constantInterval(other);
      return width && bucket(term, width, slack);
    }
    case 'timezone': {
      const zone = constantText(other);
      if (zone === undefined) return undefined;
      const toLocal = typeOf(argument) === ZONED;
      const [low, high] = toLocal
        ? daysBetweenZones(timezone, zone)
        : daysBetweenZones(zone, timezone);
      return moved(term, false, [low], [high + (toLocal ? 0 : slackIn(zone))]);
    }
    default:
      return undefined;
  }
}

const cast = (term: Term, to: Expression) => (typeOf(to) === 'DATE' ? moved(term, true, []) : term);

const labelled = (term: Term, label: Label): Term => ({
  ...moved(term, true, periodOf(label)),
  label,
});

function shifted(term: Term, { months, days, micros }: Interval, slack: number): Term | undefined {
  // The order in which the parts of an interval are added depends on the type.
  if (months !== 0 && (days !== 0 || micros !== 0)) return undefined;
  const midnight = term.midnight === true;
  const calendar = chain(months === 0 ? [] : [{ months }], [days]);
  if (micros === 0)
    return moved(term, midnight && slack === 0, calendar, chain(calendar, [midnight ? 0 : slack]));
  const low = Math.floor(micros / DAY_MICROS);
  const high = midnight ? low : Math.ceil(micros / DAY_MICROS);
  const staysMidnight = midnight && slack === 0 && micros % DAY_MICROS === 0;
  return moved(
    term,
    staysMidnight,
    chain(calendar, [low - slack]),
    chain(calendar, [high + slack]),
  );
}

function truncated(term: Term, unit: string, slack: number): Term | undefined {
  if (unit === 'day') return moved(term, true, []);
  if (PERIODS.includes(unit)) return moved(term, true, [{ startOf: unit as Unit }]);
  return PARTS_OF_A_DAY.includes(unit) ? moved(term, false, [-slack], [slack]) : undefined;
}

/** Buckets are counted in UTC, from Monday 3 January 2000, or from 1 January for months. */
function bucket(term: Term, { months, days, micros }: Interval, slack: number): Term | undefined {
  const length = days + micros / DAY_MICROS;
  if (months < 0 || length < 0 || (months === 0) === (length === 0)) return undefined;
  if (slack === 0) {
    const byMonths: Partial<Record<number, string>> = { 1: 'month', 3: 'quarter', 12: 'year' };
    const byDays: Partial<Record<number, string>> = { 1: 'day', 7: 'week' };
    const withinDay = days === 0 && micros > 0 && DAY_MICROS % micros === 0 ? 'hour' : undefined;
    const unit = byMonths[months] ?? byDays[length] ?? withinDay;
    if (unit) return truncated(term, unit, 0);
  }
  return moved(term, false, [-Math.ceil(length) - 31 * months - slack], [slack]);
}

/** A constant is a shift from day 0. */
function constantTime(expression: Expression, timezone: string): Term | undefined {
  const type = typeOf(expression);
  const value = expression.value?.value;
  const text =
    expression.type === 'OPERATOR_CAST' ? (constantText(expression.children?.[0]) ?? '') : '';
  const isDate = /^\d{4}-\d\d-\d\d$/.test(text);
  let day = isDate ? dayNumber(text) : NaN;
  if (type === ZONED && /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(text))
    day = dayIn(Date.parse(text), timezone);
  if (typeof value === 'number')
    day = type === 'DATE' ? value : dayIn(value / 1000, type === ZONED ? timezone : 'UTC');
  if (!(Math.abs(day) < 3e6)) return undefined;
  const midnight =
    type === 'DATE' || isDate || (type === 'TIMESTAMP' && Number(value) % DAY_MICROS === 0);
  const cause = { construct: 'a partition column that is a constant' };
  return { variable: { cause, isDayZero: true }, map: chain([day]), midnight };
}
