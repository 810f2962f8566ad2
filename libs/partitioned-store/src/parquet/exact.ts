/** Parquet's physical values as exact JavaScript ones. hyparquet alone rounds decimals and times. */
import type { SchemaElement } from 'hyparquet';

/** Makes a decimal's value from its unscaled digits. */
export type DecimalMaker = (units: bigint, scale: number) => unknown;

export type Conversion = (physical: never) => unknown;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
const FRACTION_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 } as const;
const JULIAN_1970 = 2_440_588n;

/** A decimal as text, with every digit. */
export function decimalText(units: bigint, scale: number): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  const fraction = scale > 0 ? `.${digits.slice(-scale)}` : '';
  return `${units < 0n ? '-' : ''}${digits.slice(0, digits.length - scale)}${fraction}`;
}

export function isText({
  type,
  converted_type: old,
  logical_type: logical,
}: SchemaElement): boolean {
  return (
    type === 'BYTE_ARRAY' && ['UTF8', 'STRING', 'ENUM', 'JSON'].includes(logical?.type ?? old ?? '')
  );
}

/** Undefined where the physical value is already right. */
export function conversionOf(
  element: SchemaElement,
  decimal: DecimalMaker,
): Conversion | undefined {
  const { type, converted_type: old, logical_type: logical } = element;
  if (isText(element)) return (bytes: Uint8Array) => utf8.decode(bytes);
  if (old === 'DECIMAL' || logical?.type === 'DECIMAL') {
    const scale = logical?.type === 'DECIMAL' ? logical.scale : (element.scale ?? 0);
    return (value: Uint8Array | number | bigint) =>
      decimal(typeof value === 'object' ? bigEndian(value) : BigInt(value), scale);
  }
  if (old === 'DATE' || logical?.type === 'DATE') {
    return (days: number) => new Date(days * 86_400_000).toISOString().slice(0, -14);
  }
  if (logical?.type === 'TIMESTAMP')
    return timeText(FRACTION_DIGITS[logical.unit], logical.isAdjustedToUTC);
  if (old === 'TIMESTAMP_MILLIS' || old === 'TIMESTAMP_MICROS')
    return timeText(old === 'TIMESTAMP_MILLIS' ? 3 : 6, true);
  if (type === 'INT96') {
    const text = timeText(9, true);
    return (value: bigint) =>
      text(((value >> 64n) - JULIAN_1970) * 86_400_000_000_000n + BigInt.asUintN(64, value));
  }
  if (logical?.type === 'UUID') {
    return (bytes: Uint8Array) =>
      Buffer.from(bytes)
        .toString('hex')
        .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
  if (logical?.type === 'FLOAT16' || old === 'INTERVAL')
    throw new Error(`${element.name} has a type that is not supported`);
  const unsigned = logical?.type === 'INTEGER' ? !logical.isSigned : old?.startsWith('UINT');
  if (unsigned)
    return type === 'INT64'
      ? (value: bigint) => BigInt.asUintN(64, value)
      : (value: number) => value >>> 0;
  // A view would keep its whole page alive.
  return type?.endsWith('BYTE_ARRAY') ? (bytes: Uint8Array) => Uint8Array.from(bytes) : undefined;
}

function bigEndian(bytes: Uint8Array): bigint {
  const hex = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('hex');
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${hex}`));
}

/** ISO 8601 with a fraction of at least six digits, so that the order of texts is that of times. */
function timeText(digits: number, utc: boolean): (ticks: bigint) => string {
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
