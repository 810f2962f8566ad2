/** Text to dates and instants, in SQL. Nothing is guessed, and no part of a value is dropped. */
import { literal } from '@mw/partitioned-store/duckdb/internal';

const ISO_DATE = '\\d{4}-\\d\\d-\\d\\d';
const ISO_TIME = '[T ]\\d\\d:\\d\\d(:\\d\\d(\\.\\d{1,6}0*)?)?';
const ISO_ZONE = '(Z| ?UTC| ?GMT| ?[+-]\\d\\d(:?\\d\\d)?)';

const matches = (text: string, pattern: string) =>
  `regexp_full_match(${text}, ${literal(pattern)})`;

/** Which instant to take for a wall-clock time that came twice. `neither` gives NULL. */
export type RepeatedTime = 'earlier' | 'later' | 'neither';

/** No zone puts its clocks back by this much, in microseconds. */
export const MAX_CLOCK_SHIFT = 3 * 3600e6;

/** A wall-clock time as an instant. A time that the zone's clocks skipped is NULL. */
export function inZone(local: string, timezone: string, repeated: RepeatedTime): string {
  if (timezone === 'UTC') return `make_timestamptz(epoch_us(${local}))`;
  const named = (name: string, value: string, body: string) =>
    `list_transform([${value}], lambda ${name}: ${body})[1]`;
  const before = (micros: string | number) => `make_timestamptz(epoch_us(later) - ${micros})`;
  // DuckDB gives the later instant. `shift` is how far the clocks went back in the hours before it.
  const shift = `epoch_us(${before(MAX_CLOCK_SHIFT)}::timestamp) + ${MAX_CLOCK_SHIFT} - epoch_us(t)`;
  const chosen = `case when shift <= 0 then later when ${before('shift')}::timestamp <> t then later
    else ${repeated === 'earlier' ? before('shift') : 'null'} end`;
  const instant = repeated === 'later' ? 'later' : named('shift', shift, chosen);
  const existing = `case when later::timestamp = t then ${instant} end`;
  return named('t', local, named('later', 't::timestamptz', existing));
}

/** A wall-clock time as a date, if it is a midnight. */
function asDate(local: string): string {
  return `list_transform([${local}], lambda t: case when t = t::date then t::date end)[1]`;
}

/** Reads ISO 8601, and what `formats` describe: `strptime` patterns, `epoch_s`, `epoch_ms` or `excel`. */
export function parseTemporal(
  text: string,
  type: 'date' | 'timestamp',
  formats: readonly string[],
  timezone: string,
  repeated: RepeatedTime = 'later',
): string {
  const fromLocal = (local: string) =>
    type === 'date' ? asDate(local) : inZone(local, timezone, repeated);
  const fromInstant = (instant: string) =>
    type === 'date' ? asDate(`(${instant})::timestamp`) : instant;

  const byFormat = formats.map((format) => {
    if (format === 'epoch_s' || format === 'epoch_ms') {
      const [places, micros] = format === 'epoch_s' ? [6, 1_000_000] : [3, 1000];
      const instant = `make_timestamptz((${text}::decimal(24, 6) * ${micros})::bigint)`;
      const shape = `-?\\d{1,${17 - places}}(\\.\\d{1,${places}})?`;
      return `case when ${matches(text, shape)} then ${fromInstant(instant)} end`;
    }
    if (format === 'excel') {
      // Days since the end of 1899. The fraction is a time, to the millisecond.
      const local = `(timestamp '1899-12-30' + to_milliseconds(round(${text}::double * 86400000)))`;
      return `case when ${matches(text, '\\d{3,6}(\\.\\d+)?')} then ${fromLocal(local)} end`;
    }
    const offsets = format.endsWith('%z') ? `regexp_replace(${text}, '(Z|UTC|GMT)$', '+00')` : text;
    const parsed = `try_strptime(${offsets}, ${literal(format)})`;
    // `%Y` would take the 24 of `01/02/24` for the year 24, and `strptime` reads `epoch`.
    const year = format.includes('%Y') ? '\\d{4}' : format.startsWith('%y') ? '^\\d\\d' : '\\d';
    const value = /%[zZ]/.test(format) ? fromInstant(parsed) : fromLocal(parsed);
    return `case when regexp_matches(${text}, '${year}') then ${value} end`;
  });

  const withSeconds = `regexp_replace(${text}, '^(.{16})([^:]|$)', '\\1:00\\2')`;
  const zoned = `regexp_replace(regexp_replace(${withSeconds}, ' ?(UTC|GMT)$', 'Z'), ' ([+-])', '\\1')`;
  const instant = `coalesce(try_cast(${text} as timestamptz), try_cast(${zoned} as timestamptz))`;
  const iso = `case
    when ${matches(text, `${ISO_DATE}(${ISO_TIME})?`)}
      then ${fromLocal(`try_cast(${text} as timestamp)`)}
    when ${matches(text, ISO_DATE + ISO_TIME + ISO_ZONE)} then ${fromInstant(instant)} end`;
  return `coalesce(${[...byFormat, iso].join(', ')})`;
}

/** Whether some pattern reads a text. */
export function fitsFormats(text: string, formats: readonly string[]): string {
  return `${parseTemporal(text, 'timestamp', formats, 'UTC')} is not null`;
}

/** A text's outline: each digit as 9, each word but T, Z, AM, PM, UTC and GMT as `a` or `aaa`. */
export function outline(text: string): string {
  const months = `regexp_replace(regexp_replace(upper(${text}), '[A-Z]{4,}', 'aaa', 'g'),
    'JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC', 'a', 'g')`;
  return `regexp_replace(replace(${months}, 'PM', 'AM'), '\\d', '9', 'g')`;
}

/** The patterns that may read one outline. With two, the order of day and month is open. */
export interface DateFormats {
  readonly dayFirst: string;
  readonly monthFirst: string;
}

const DATE_OUTLINES: readonly (readonly [RegExp, string, string?])[] = [
  [/^9999([/.-])99?\1(?:99?)/, '%Y$1%m$1%d'],
  [/^99?(\. ?)99?\1(?:9999)/, '%d$1%m$1%Y'],
  [/^99?([/-])99?\1(?:9999)/, '%d$1%m$1%Y', '%m$1%d$1%Y'],
  [/^99?(\.? |[/-])a(,? |[/-])9999/, '%d$1%b$2%Y'],
  [/^99?(\.? |[/-])aaa(,? |[/-])9999/, '%d$1%B$2%Y'],
  [/^a(\.? )99?(,? )9999/, '%b$1%d$2%Y'],
  [/^aaa 99?(,? )9999/, '%B %d$1%Y'],
];

const TIME_OUTLINE = /^(T|,? |:)99?:99(:99(\.9{1,6})?)?( ?AM)?(Z| UTC| GMT| ?[+-]99(?::?99)?)?$/;

/** How the usual spellings of a date, with or without a time, are read. */
export function readingOf(shape: string): DateFormats | undefined {
  for (const [pattern, dayFirst, monthFirst = dayFirst] of DATE_OUTLINES) {
    const date = pattern.exec(shape)?.[0];
    if (date === undefined) continue;
    const time = timeFormat(shape.slice(date.length));
    if (time === undefined) return undefined;
    return {
      dayFirst: date.replace(pattern, dayFirst) + time,
      monthFirst: date.replace(pattern, monthFirst) + time,
    };
  }
  return undefined;
}

/** The patterns that may read an outline with a year of two digits: day, year or month first. */
export function shortYearReadings(shape: string): string[] | undefined {
  const [date, slash] = /^(?:99?(\/)99?\/99|99\.99\.99)(?!9)/.exec(shape) ?? [];
  const time = date && timeFormat(shape.slice(date.length));
  if (time === undefined) return undefined;
  // With dots, the month never comes first, and `10.14.06` is more likely a version.
  return ['%d/%m/%y', '%y/%m/%d', ...(slash ? ['%m/%d/%y'] : [])].map(
    (order) => order.replaceAll('/', slash ?? '.') + time,
  );
}

function timeFormat(shape: string): string | undefined {
  if (shape === '') return '';
  const [, gap, seconds, fraction, half, zone] = TIME_OUTLINE.exec(shape) ?? [];
  if (gap === undefined) return undefined;
  const clock = `${half ? '%I' : '%H'}:%M${seconds ? ':%S' : ''}${fraction ? '.%f' : ''}`;
  const offset = zone?.replace(/\S.*/, '%z');
  return `${gap}${clock}${half?.replace('AM', '%p') ?? ''}${offset ?? ''}`;
}
