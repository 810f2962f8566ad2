/** Values as Parquet stores them and as they compare: dates in days, times in microseconds, decimals unscaled. */
import { inspect } from 'node:util';
import type { ErrorCode } from '../error-codes.js';
import { MwError } from '../errors.js';
import { dayText, decimalText, timeText } from '../text/values.js';
import { decimalParts, type PrimitiveType } from './schema.js';
import type { Value } from './values.js';

export type Scalar = boolean | number | bigint | string | Uint8Array;

/** Gives undefined for a value that the type can't hold exactly. */
export type Parser = (value: unknown) => Scalar | undefined;

const BITS = { byte: 8, short: 16, integer: 32 };
const DAY = /^(?:\d{4}|[+-]\d{6})-\d\d-\d\d$/;
const TIME =
  /^([+-]?\d+-\d\d-\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6})0*)?)?(Z|[+-]\d\d(?::?[0-5]\d)?)?$/;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** @param bounded Whether a number must also be in the type's range. What it is compared to need not be. */
export function parserOf(type: PrimitiveType, bounded = true): Parser {
  switch (type) {
    case 'void':
      return () => undefined;
    case 'string':
      // Half of a surrogate pair has no UTF-8.
      return (value) => (typeof value === 'string' && value.isWellFormed() ? value : undefined);
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? value : undefined);
    case 'binary':
      return (value) => (value instanceof Uint8Array ? value : undefined);
    case 'double':
      return (value) => (typeof value === 'number' ? value : undefined);
    case 'float':
      return (value) =>
        typeof value === 'number' && (!bounded || isFinite(Math.fround(value)) === isFinite(value))
          ? Math.fround(value)
          : undefined;
    case 'byte':
    case 'short':
    case 'integer': {
      const limit = bounded ? 2 ** (BITS[type] - 1) : Infinity;
      return (value) => {
        const number = typeof value === 'bigint' ? Number(value) : (value as number);
        return Number.isInteger(number) && number >= -limit && number < limit ? number : undefined;
      };
    }
    case 'long':
      return (value) => {
        if (Number.isSafeInteger(value)) return BigInt(value as number);
        if (typeof value !== 'bigint') return undefined;
        return !bounded || BigInt.asIntN(64, value) === value ? value : undefined;
      };
    case 'date':
      return (value) => {
        const days = value instanceof Date ? value.getTime() / 86_400_000 : parseDay(value);
        return Number.isInteger(days) ? days : undefined;
      };
    case 'timestamp':
      return (value) => {
        if (!(value instanceof Date)) return parseTime(value, (zone) => zone);
        return isNaN(value.getTime()) ? undefined : BigInt(value.getTime()) * 1000n;
      };
    case 'timestamp_ntz':
      return (value) => parseTime(value, (zone) => (zone ? undefined : 'Z'));
    default: {
      const { precision, scale } = decimalParts(type);
      const limit = 10n ** BigInt(precision);
      return (value) => {
        const units = parseDecimal(value, scale);
        return units !== undefined && (!bounded || (-limit < units && units < limit))
          ? units
          : undefined;
      };
    }
  }
}

function parseDay(value: unknown): number {
  if (typeof value !== 'string' || !DAY.test(value)) return NaN;
  const date = new Date(`${value}T00:00:00Z`);
  // The 30th of February would roll over.
  return date.getUTCDate() === Number(value.slice(-2)) ? date.getTime() / 86_400_000 : NaN;
}

function parseTime(value: unknown, zoneFor: (written?: string) => string | undefined) {
  const match = typeof value === 'string' ? TIME.exec(value) : null;
  const zone = zoneFor(match?.[6]);
  if (!match || zone === undefined) return undefined;
  const [, day, hour, minute, second = '0', fraction = ''] = match;
  const east = Number(zone.slice(1, 3)) * 60 + (zone.length > 3 ? Number(zone.slice(-2)) : 0);
  const minutes = Number(hour) * 60 + Number(minute) - (zone.startsWith('-') ? -east : east);
  const seconds = parseDay(day) * 86_400 + minutes * 60 + Number(second);
  if (isNaN(seconds)) return undefined;
  return BigInt(seconds) * 1_000_000n + BigInt(fraction.padEnd(6, '0'));
}

function parseDecimal(value: unknown, scale: number): bigint | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint')
    return undefined;
  // Such a number has already lost digits.
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return undefined;
  const match = DECIMAL.exec(String(value));
  if (!match) return undefined;
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = match;
  const digits = BigInt(sign + whole + fraction);
  const shift = scale + Number(exponent) - fraction.length;
  const power = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return digits * power;
  return digits % power === 0n ? digits / power : undefined;
}

/** Reads a value that the log holds as text. There, a time with no zone is in UTC. */
export function parseLogged(type: PrimitiveType, text: string): Scalar | undefined {
  switch (type) {
    case 'binary':
      return new TextEncoder().encode(text);
    case 'boolean':
      return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
    case 'float':
    case 'double': {
      const number = Number(text.replace(/inf$/i, 'Infinity'));
      return isNaN(number) && text !== 'NaN' ? undefined : parserOf(type)(number);
    }
    case 'byte':
    case 'short':
    case 'integer':
    case 'long':
      return /^[+-]?\d+$/.test(text) ? parserOf(type)(BigInt(text)) : undefined;
    case 'timestamp':
    case 'timestamp_ntz':
      return parseTime(text, (zone) => zone ?? 'Z');
    default:
      return parserOf(type)(text);
  }
}

/** The value that a scalar stands for. */
export function valueOf(
  type: PrimitiveType,
  scalar: Scalar,
): Exclude<Value, object | null> | Uint8Array {
  if (type === 'date') return dayText(scalar as number);
  if (type.startsWith('timestamp')) return timeText(6, type === 'timestamp')(scalar as bigint);
  if (type.startsWith('decimal')) return decimalText(scalar as bigint, decimalParts(type).scale);
  return scalar;
}

/** Orders two scalars of one type. Text goes by code point, as in Parquet. With NaN it gives NaN. */
export function compare(a: Scalar, b: Scalar): number {
  if (a === b) return 0;
  if (typeof a === 'object') return Buffer.compare(a, b as Uint8Array);
  if (typeof a !== 'string') {
    const x = a as number;
    const y = b as number;
    return x < y ? -1 : x > y ? 1 : NaN;
  }
  const other = b as string;
  let at = 0;
  while (a.charCodeAt(at) === other.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (other.codePointAt(at) ?? -1);
}

const HINTS: Partial<Record<PrimitiveType, string>> = {
  long: 'Give a bigint, or a whole number below 2^53.',
  date: 'Give text such as 2026-03-01, or a Date at midnight UTC.',
  timestamp: 'Give a Date, or text with a zone such as 2026-03-01T12:00:00.123456Z.',
  timestamp_ntz: 'Give text with no zone, such as 2026-03-01T12:00:00.123456.',
};

/** The error for a value that `type` can't hold. */
export function valueError(code: ErrorCode, where: string, type: string, value: unknown): MwError {
  const shown = inspect(value, { depth: 1, maxStringLength: 60, maxArrayLength: 5 });
  const hint = HINTS[type as PrimitiveType];
  return new MwError(code, `${where}: ${shown} does not fit ${type}`, { hint });
}
