/** Parquet's physical values as exact JavaScript ones. hyparquet alone rounds decimals and times. */
import type { SchemaElement } from 'hyparquet';
import { dayText, timeText } from '../text/values.js';
import { decimalParts, typeName, type DataType } from '../types/schema.js';

/** Makes a decimal's value from its unscaled digits. */
export type DecimalMaker = (units: bigint, scale: number) => unknown;

export type Conversion = (physical: never) => unknown;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
const decode = (bytes: Uint8Array) => utf8.decode(bytes);
const FRACTION_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 } as const;
const JULIAN_1970 = 2_440_588n;

export function isText({
  type,
  converted_type: old,
  logical_type: logical,
}: SchemaElement): boolean {
  return (
    type === 'BYTE_ARRAY' && ['UTF8', 'STRING', 'ENUM', 'JSON'].includes(logical?.type ?? old ?? '')
  );
}

function scaleOf({ converted_type: old, logical_type: logical, scale = 0 }: SchemaElement) {
  return logical?.type === 'DECIMAL' ? logical.scale : old === 'DECIMAL' ? scale : undefined;
}

const isDate = (element: SchemaElement) =>
  (element.logical_type?.type ?? element.converted_type) === 'DATE';

/** The unit and zone of a timestamp column, or undefined for any other column. */
function timestampOf({ type, converted_type: old, logical_type: logical }: SchemaElement) {
  const ticks = (value: bigint) => value;
  if (logical?.type === 'TIMESTAMP')
    return { digits: FRACTION_DIGITS[logical.unit], utc: logical.isAdjustedToUTC, ticks };
  if (old === 'TIMESTAMP_MILLIS' || old === 'TIMESTAMP_MICROS')
    return { digits: old === 'TIMESTAMP_MILLIS' ? 3 : 6, utc: true, ticks };
  if (type !== 'INT96') return undefined;
  const nanos = (value: bigint) =>
    ((value >> 64n) - JULIAN_1970) * 86_400_000_000_000n + BigInt.asUintN(64, value);
  return { digits: 9, utc: true, ticks: nanos };
}

/** Undefined where the physical value is already right. */
export function conversionOf(
  element: SchemaElement,
  decimal: DecimalMaker,
): Conversion | undefined {
  const { type, converted_type: old, logical_type: logical } = element;
  const scale = scaleOf(element);
  const timestamp = timestampOf(element);
  if (isText(element)) return decode;
  if (scale !== undefined) {
    return (value: Uint8Array | number | bigint) =>
      decimal(typeof value === 'object' ? bigEndian(value) : BigInt(value), scale);
  }
  if (isDate(element)) return dayText;
  if (timestamp) {
    const text = timeText(timestamp.digits, timestamp.utc);
    return (value: bigint) => text(timestamp.ticks(value));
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
  // Copy the bytes, because a view would keep the whole page in memory.
  return type?.endsWith('BYTE_ARRAY') ? (bytes: Uint8Array) => Uint8Array.from(bytes) : undefined;
}

const PLAIN_TYPES: Partial<Record<string, readonly SchemaElement['type'][]>> = {
  boolean: ['BOOLEAN'],
  byte: ['INT32'],
  short: ['INT32'],
  integer: ['INT32'],
  long: ['INT64', 'INT32'],
  float: ['FLOAT'],
  double: ['DOUBLE', 'FLOAT'],
  string: ['BYTE_ARRAY'],
  binary: ['BYTE_ARRAY', 'FIXED_LEN_BYTE_ARRAY'],
};

/** Like {@link conversionOf}, for a leaf that a table's schema says is a `type`. */
export function conversionTo(
  element: SchemaElement,
  type: DataType,
  decimal: DecimalMaker,
): Conversion | undefined {
  if (type === 'void') return () => null;
  const name = typeName(type);
  const scale = scaleOf(element);
  const timestamp = timestampOf(element);
  const own = conversionOf(element, decimal);
  if (timestamp) {
    const text = timeText(Math.min(6, timestamp.digits), name === 'timestamp');
    const micros = (nanos: bigint) => {
      if (nanos % 1000n !== 0n) throw new Error(`${element.name} has nanoseconds`);
      return nanos / 1000n;
    };
    if (name.startsWith('timestamp'))
      return timestamp.digits > 6 ? (value: bigint) => text(micros(timestamp.ticks(value))) : text;
  } else if (scale !== undefined) {
    if (name.startsWith('decimal') && decimalParts(name).scale === scale) return own;
  } else if (isDate(element)) {
    if (name === 'date') return own;
  } else if (PLAIN_TYPES[name]?.includes(element.type) && !(name === 'binary' && isText(element))) {
    if (name === 'string') return decode;
    if (name !== 'long' || element.type === 'INT64') return own;
    return (value: number) => BigInt((own?.(value as never) ?? value) as number);
  }
  throw new Error(`${element.name} is not stored as ${name}`);
}

function bigEndian(bytes: Uint8Array): bigint {
  const hex = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('hex');
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${hex}`));
}
