/** The JavaScript form of each Delta type. Nothing is rounded on the way in or out. */

/**
 * An exact value. Integers of 64 bits or more are bigints, and smaller ones and doubles are
 * numbers. Decimals are text with all their digits. Dates and timestamps are ISO 8601 text, to the
 * microsecond. A map is a list of `{ key, value }`.
 */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | readonly Value[]
  | { readonly [field: string]: Value };

/** One row, by column name. */
export type Row = Record<string, Value>;

/** A decimal as text, with every digit. */
export function decimalText(units: bigint, scale: number): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  const fraction = scale > 0 ? `.${digits.slice(-scale)}` : '';
  return `${units < 0n ? '-' : ''}${digits.slice(0, digits.length - scale)}${fraction}`;
}

export function dayText(days: number): string {
  return new Date(days * 86_400_000).toISOString().slice(0, -14);
}

/** ISO 8601 with a fraction of at least six digits, so that the order of texts is that of times. */
export function timeText(digits: number, utc: boolean): (ticks: bigint) => string {
  const perSecond = 10n ** BigInt(digits);
  const suffix = '0'.repeat(Math.max(0, 6 - digits)) + (utc ? 'Z' : '');
  let [lastSecond, prefix] = [NaN, ''];
  return (ticks) => {
    const fraction = ((ticks % perSecond) + perSecond) % perSecond;
    const second = Number((ticks - fraction) / perSecond);
    if (second !== lastSecond)
      [lastSecond, prefix] = [second, new Date(second * 1000).toISOString().slice(0, -4)];
    return prefix + String(fraction).padStart(digits, '0') + suffix;
  };
}

/** Like assignment, except that `__proto__` is a name like any other. */
export function setField(object: object, name: string, value: unknown): void {
  if (name !== '__proto__') (object as Record<string, unknown>)[name] = value;
  else Object.defineProperty(object, name, { value, ...ORDINARY });
}

const ORDINARY = { enumerable: true, writable: true, configurable: true };
