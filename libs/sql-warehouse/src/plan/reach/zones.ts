/** How the day of an instant differs from one time zone to another. */
import { dayAt } from '@mw/partitioned-store/duckdb/internal';
import { dayNumber } from './day-map.js';

const HOUR_MS = 3_600_000;

/** Midwinter and midsummer of each year since zones began, and a time before any had. */
const SAMPLES = [
  Date.UTC(1800, 0),
  ...Array.from({ length: 400 }, (_, n) => Date.UTC(1850, 6 * n, 15)),
];

/** The days that a change of the clocks can add to, or take from, any reckoning in a zone. */
export const slackIn = (timezone: string): number => (/^(Etc\/)?UTC$/i.test(timezone) ? 0 : 1);

/** The day of an instant, given in milliseconds since 1970. NaN if it is thousands of years away. */
export function dayIn(ms: number, timezone: string): number {
  if (!(ms > -6.2e13 && ms < 2.5e14)) return NaN;
  return slackIn(timezone) === 0
    ? Math.floor(ms / (24 * HOUR_MS))
    : dayNumber(dayAt(Math.floor(ms), timezone));
}

const offsetsByZone = new Map<string, number[] | undefined>();

/** In milliseconds, at each sample. Undefined for a name that only DuckDB knows. */
function offsetsOf(timeZone: string): number[] | undefined {
  if (offsetsByZone.has(timeZone)) return offsetsByZone.get(timeZone);
  let offsets;
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    offsets = SAMPLES.map((at) => {
      const [, sign, hours = 0, minutes = 0] =
        /GMT([-+−])(\d+):(\d+)/.exec(format.format(at)) ?? [];
      return (sign === '+' ? 1 : -1) * (Number(hours) + Number(minutes) / 60) * HOUR_MS;
    });
  } catch {
    offsets = undefined;
  }
  offsetsByZone.set(timeZone, offsets);
  return offsets;
}

/** The least and the most days that an instant's day in `to` is after its day in `from`. */
export function daysBetweenZones(from: string, to: string): [number, number] {
  if (from.toLowerCase() === to.toLowerCase()) return [0, 0];
  const own = offsetsOf(from);
  const gaps = own && offsetsOf(to)?.map((offset, n) => (offset - (own[n] ?? 0)) / HOUR_MS);
  // Zones can be more than a day apart. Those that come near it may have done so between samples.
  if (!gaps || gaps.some((hours) => Math.abs(hours) > 20)) return [-2, 2];
  return [gaps.every((hours) => hours > 0) ? 0 : -1, gaps.every((hours) => hours < 0) ? 0 : 1];
}
