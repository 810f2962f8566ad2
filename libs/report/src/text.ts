/** Formats values for display. */

const NUMERIC =
  /^(U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))$/i;

export const isNumeric = (type: string): boolean => NUMERIC.test(type);

/** Control characters are not allowed in XML, and show as nothing in HTML. */
export const printable = (text: string): string =>
  text.replace(/(?![\n\t\r])\p{Cc}|[\uFFFE\uFFFF]|\p{Cs}/gu, '\uFFFD');

/** `total_events` as `Total events`. */
export function toLabel(name: string): string {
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

export function timeText(time: string, timeZone: string): string {
  const format = new Intl.DateTimeFormat('en-GB', {
    dateStyle: 'long',
    timeStyle: 'short',
    timeZone,
  });
  return `${format.format(new Date(time))} (${timeZone})`;
}
