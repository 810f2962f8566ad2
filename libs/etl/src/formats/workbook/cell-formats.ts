/**
 * The text of a numeric cell. Its number format says what the number is: a date, a duration, a code
 * or an amount. The format never rounds it, so 1.005 under `0.00` is 1.005.
 */
import { format, getFormatInfo, tokenize } from 'numfmt';

/** Turns a cell's number, as the file stores it, into text. */
export type CellFormat = (stored: string) => string;

const DAY_MS = 86_400_000;
/** Day 0 of each date system. The 1900 system counts from here for dates after February 1900. */
const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);
const LAST_DAY = 2_958_465;

/** @param pattern A number format, such as `[h]:mm:ss` or `00000`. */
export function cellFormat(pattern: string, date1904: boolean): CellFormat {
  const { type, isDate, maxDecimals, scale } = getFormatInfo(pattern);
  const tokens = tokenize(pattern);
  if (isDate) {
    const elapsed = tokens.find((token) => token.type === 'DURATION');
    const hourDigits = elapsed && !/hh/i.test(elapsed.raw) ? 1 : 2;
    return (stored) => {
      const days = Number(stored);
      if (!(Math.abs(days) <= LAST_DAY)) return numberText(stored);
      const ms = Math.round(days * DAY_MS);
      // Under `h:mm`, 1.5 is a sum of hours, and 46082.5 is a date of which only the time shows.
      const isDuration =
        elapsed ?? (type === 'time' ? days < 366 : !date1904 && days >= 0 && days < 1);
      return isDuration ? durationText(ms, hourDigits) : dateText(ms, date1904);
    };
  }
  const sectionEnd = tokens.findIndex((token) => token.type === 'BREAK');
  const firstSection = sectionEnd < 0 ? tokens : tokens.slice(0, sectionEnd);
  const zeros = firstSection.filter((token) => token.type === 'ZERO').length;
  if (type !== 'number' || maxDecimals > 0 || scale !== 1 || zeros < 2) return numberText;
  // A format that pads with zeros makes a code of a whole number, such as the postcode 02134.
  return (stored) => {
    const text = numberText(stored);
    return /^\d{1,15}$/.test(text) ? format(pattern, Number(text), { nbsp: false }).trim() : text;
  };
}

/** A workbook stores 4.6 as 4.5999999999999996. It keeps, and shows, 15 digits. */
export function numberText(stored: string): string {
  if (/^-?\d+$/.test(stored)) return stored;
  const number = Number(Number(stored).toPrecision(15));
  if (!Number.isFinite(number)) return stored;
  return number === 0 || Math.abs(number) >= 1e-6 ? String(number) : number.toExponential();
}

/** A cell that stores a date, a time or a duration in ISO 8601. A sheet has no time zone. */
export function isoText(stored: string): string {
  const period = /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(stored);
  if (period) {
    const [, sign, days = 0, hours = 0, minutes = 0, seconds = 0] = period;
    const total = ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60;
    return `${sign ?? ''}${durationText(Math.round((total + Number(seconds)) * 1000), 1)}`;
  }
  const parts = /^(\d{4}-\d\d-\d\d)?T?(?:(\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?)?Z?$/.exec(stored);
  if (!parts) return stored;
  const [, day, hours = 0, minutes = 0, seconds = 0] = parts;
  const ms = Math.round(((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000);
  if (day === undefined) return durationText(ms, 2);
  const midnight = Date.parse(day);
  // JavaScript reads 30 February as a day in March.
  const exists = !Number.isNaN(midnight) && instantText(midnight) === day;
  return exists ? instantText(midnight + ms) : stored;
}

function dateText(ms: number, date1904: boolean): string {
  if (date1904) return instantText(EPOCH_1904 + ms);
  // Excel counts a 29 February 1900, its day 60, which the calendar lacks.
  const beforeLeapDay = ms > 0 && ms < 60 * DAY_MS;
  return instantText(EPOCH_1900 + ms + (beforeLeapDay ? DAY_MS : 0));
}

function instantText(epochMs: number): string {
  return new Date(epochMs)
    .toISOString()
    .replace(/(T00:00:00)?\.000Z$|Z$/, '')
    .replace('T', ' ');
}

function durationText(ms: number, hourDigits: number): string {
  const size = Math.abs(ms);
  const hours = String(Math.floor(size / 3_600_000)).padStart(hourDigits, '0');
  const rest = new Date(size % 3_600_000).toISOString().slice(13, size % 1000 === 0 ? 19 : 23);
  return `${ms < 0 ? '-' : ''}${hours}${rest}`;
}
