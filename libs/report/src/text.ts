/** Values as people read them. */

const NUMERIC =
  /^(U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))$/i;

export const isNumeric = (type: string): boolean => NUMERIC.test(type);

/** Control characters are not allowed in XML, and show as nothing in HTML. */
export const printable = (text: string): string =>
  text.replace(/(?![\n\t\r])\p{Cc}|[\uFFFE\uFFFF]|\p{Cs}/gu, '\uFFFD');

/** `total_events` as `Total events`. */
export function humane(name: string): string {
  const words = name.replace(/[_.]+/g, ' ').trim();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

const formats = new Map<string, Intl.NumberFormat>();

/** Takes text, so that a number too long for a double keeps its digits. */
export function numberText(value: string | number, options: Intl.NumberFormatOptions = {}): string {
  const key = JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.NumberFormat('en', options);
  formats.set(key, format);
  return format.format(value as number);
}

export const counted = (count: number, noun: string): string =>
  `${numberText(count)} ${noun}${count === 1 ? '' : 's'}`;

export const durationText = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

export function sizeText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${numberText(bytes / 1000 ** power, { maximumFractionDigits: 1 })} ${['B', 'kB', 'MB', 'GB', 'TB'][power] ?? ''}`;
}

export function timeText(time: string, timeZone: string): string {
  const format = new Intl.DateTimeFormat('en-GB', {
    dateStyle: 'long',
    timeStyle: 'short',
    timeZone,
  });
  return `${format.format(new Date(time))} (${timeZone})`;
}
