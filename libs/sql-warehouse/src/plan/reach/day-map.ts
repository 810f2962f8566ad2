/**
 * Functions from days to days that never decrease, and bands: the days between two such functions.
 */

export type Unit = 'week' | 'month' | 'quarter' | 'year';

type Step =
  /** A shift by whole days. */
  | number
  /** A shift by months. A day that the new month lacks becomes its last. */
  | { readonly months: number }
  /** The same, but such a day becomes the first of the month after. */
  | { readonly monthsOrLater: number }
  | { readonly startOf: Unit }
  | { readonly endOf: Unit }
  | { readonly least: readonly DayMap[] }
  | { readonly greatest: readonly DayMap[] };

/**
 * Steps that are applied in order to a count of days since 1970. An empty list leaves the day as it
 * is.
 */
export type DayMap = readonly Step[];

/** For a day `p`, the days from `from(p)` to `to(p)`. */
export interface Band {
  readonly from: DayMap;
  readonly to: DayMap;
}

/** The same partition. It is the only band of a partition that is not a date. */
export const SAME: Band = { from: [], to: [] };

export const isSame = ({ from, to }: Band): boolean => from.length + to.length === 0;

const DAY_MS = 86_400_000;
const MONTHS = { month: 1, quarter: 3, year: 12 };

export const dayNumber = (iso: string): number => Date.parse(`${iso}T00:00:00Z`) / DAY_MS;
export const dayText = (day: number): string => new Date(day * DAY_MS).toISOString().slice(0, -14);

/** The first day of the unit that is `ahead` units after the one that holds `day`. */
function unitStart(day: number, unit: Unit, ahead: number): number {
  // Weeks start on Monday, and day 0 was a Thursday.
  if (unit === 'week') return (Math.floor((day + 3) / 7) + ahead) * 7 - 3;
  const date = new Date(day * DAY_MS);
  const months = MONTHS[unit];
  return date.setUTCMonth((Math.floor(date.getUTCMonth() / months) + ahead) * months, 1) / DAY_MS;
}

/** @param past What to add to the month's last day in place of a day that it lacks. */
function addMonths(day: number, months: number, past: number): number {
  const shifted = unitStart(day, 'month', months) + day - unitStart(day, 'month', 0);
  return Math.min(shifted, unitStart(day, 'month', months + 1) - 1 + past);
}

export function apply(map: DayMap, start: number): number {
  if (!Number.isFinite(start)) return start;
  return map.reduce<number>((day, step) => {
    if (typeof step === 'number') return day + step;
    if ('months' in step) return addMonths(day, step.months, 0);
    if ('monthsOrLater' in step) return addMonths(day, step.monthsOrLater, 1);
    if ('startOf' in step) return unitStart(day, step.startOf, 0);
    if ('endOf' in step) return unitStart(day, step.endOf, 1) - 1;
    if ('least' in step) return Math.min(...step.least.map((each) => apply(each, day)));
    return Math.max(...step.greatest.map((each) => apply(each, day)));
  }, start);
}

/** One map after another, with neighbouring shifts added up. */
export function chain(...maps: DayMap[]): DayMap {
  const steps: Step[] = [];
  for (const step of maps.flat()) {
    const last = steps.at(-1);
    const joined = typeof step === 'number' && typeof last === 'number';
    if (joined) steps.pop();
    const next = joined ? step + last : step;
    if (next !== 0) steps.push(next);
  }
  return steps;
}

/** Maps `v` to the earliest `x` with `map(x) >= v`. */
export function earliest(map: DayMap): DayMap {
  const undo = (step: Step): DayMap => {
    if (typeof step === 'number') return [-step];
    if ('months' in step) return [{ monthsOrLater: -step.months }];
    if ('monthsOrLater' in step) return [-1, { months: -step.monthsOrLater }, 1];
    if ('startOf' in step) return [-1, { endOf: step.startOf }, 1];
    if ('endOf' in step) return [{ startOf: step.endOf }];
    if ('least' in step) return [{ greatest: step.least.map(earliest) }];
    return [{ least: step.greatest.map(earliest) }];
  };
  return chain(...map.map(undo).reverse());
}

/** Maps `v` to the latest `x` with `map(x) <= v`. */
export function latest(map: DayMap): DayMap {
  const undo = (step: Step): DayMap => {
    if (typeof step === 'number') return [-step];
    if ('months' in step) return [1, { monthsOrLater: -step.months }, -1];
    if ('monthsOrLater' in step) return [{ months: -step.monthsOrLater }];
    if ('startOf' in step) return [{ endOf: step.startOf }];
    if ('endOf' in step) return [1, { startOf: step.endOf }, -1];
    if ('least' in step) return [{ greatest: step.least.map(latest) }];
    return [{ least: step.greatest.map(latest) }];
  };
  return chain(...map.map(undo).reverse());
}

/** For a day `d`, the days whose band holds `d`. */
export function invert({ from, to }: Band): Band {
  return { from: earliest(to), to: latest(from) };
}

/** The days that `inner` reaches from any day that `outer` reaches. */
export function compose(outer: Band, inner: Band): Band {
  return { from: chain(outer.from, inner.from), to: chain(outer.to, inner.to) };
}

/** The narrowest band that covers both. */
export function hull(a: Band, b: Band): Band {
  const extreme = (x: DayMap, y: DayMap, side: 'least' | 'greatest'): DayMap => {
    const gap = shiftBetween(x, y);
    if (gap !== undefined) return gap > 0 === (side === 'least') ? x : y;
    return [side === 'least' ? { least: [x, y] } : { greatest: [x, y] }];
  };
  return { from: extreme(a.from, b.from, 'least'), to: extreme(a.to, b.to, 'greatest') };
}

/** The `n` for which `b` is `a` followed by a shift of `n`, if there is one. */
export function shiftBetween(a: DayMap, b: DayMap): number | undefined {
  const tail = (map: DayMap) => {
    const last = map.at(-1);
    return typeof last === 'number' ? last : 0;
  };
  const gap = tail(b) - tail(a);
  return JSON.stringify(chain(a, [gap])) === JSON.stringify(b) ? gap : undefined;
}

/**
 * Sample days on which to measure a band. The first is the start of a week, a month, a quarter and
 * a year.
 */
const PROBES = ['2024-01-01', '2024-05-15', '2024-12-31'].map(dayNumber);

/**
 * Roughly how many days a band covers. It is used only to choose between bands that are both
 * correct.
 */
export function width(band: Band): number {
  if (isSame(band)) return 0;
  const { from, to } = band;
  return Math.max(...PROBES.map((day) => apply(to, day) - apply(from, day)));
}
