/** Text or a number that names a period, as `strftime(dt, '%Y-%m')` and `year(dt)` give. */
import { dayNumber, dayText, type DayMap } from './day-map.js';

const PERIODS = {
  '%Y-%m-%d': [],
  '%Y%m%d': [],
  '%Y-%m': [{ startOf: 'month' }],
  '%Y%m': [{ startOf: 'month' }],
  '%Y': [{ startOf: 'year' }],
  year: [{ startOf: 'year' }],
} as const satisfies Record<string, DayMap>;

/** A format of `strftime`, or `year` for that function. */
export type Label = keyof typeof PERIODS;

export const isFormat = (text: string | undefined): text is Label =>
  text !== undefined && text.startsWith('%') && Object.hasOwn(PERIODS, text);

/** From a day to the first day of its period. */
export const periodOf = (label: Label): DayMap => PERIODS[label];

/** The name of the period that holds a day. */
export function labelOf(label: Label, day: string): string {
  const [year = '', month = '', date = ''] = day.split('-');
  if (label === 'year') return String(Number(year));
  return label.replace('%Y', year).replace('%m', month).replace('%d', date);
}

/** The first day of the period that has this name, if one has. */
export function firstDayOf(label: Label, name: string): string | undefined {
  const digits = name.replaceAll('-', '').padStart(4, '0');
  const day = dayNumber(
    `${digits.slice(0, 4)}-${digits.slice(4, 6) || '01'}-${digits.slice(6) || '01'}`,
  );
  return !Number.isNaN(day) && labelOf(label, dayText(day)) === name ? dayText(day) : undefined;
}
