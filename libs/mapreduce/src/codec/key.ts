/**
 * Encodes keys as bytes that sort in the same order as the keys. No encoded key is a prefix of
 * another. So sorting and merging never decode a key, and a sort key can be appended to a key.
 */
import { inspect } from 'node:util';
import { Decimal } from '../decimal.js';
import { compareBytes, hashBytes, Reader, Writer } from './bytes.js';

/**
 * What rows are grouped by. Keys of different types are never equal, and sort in the order of this
 * list. Text sorts by code point.
 */
export type Key = null | boolean | number | bigint | Decimal | Date | string | readonly Key[];

const END = 0;
const NULL = 1;
const FALSE = 2;
const TRUE = 3;
const NUMBER = 4;
const BIGINT = 5;
const DECIMAL = 6;
const DATE = 7;
const STRING = 8;
const TUPLE = 9;

export function writeKey(out: Writer, key: unknown): void {
  if (typeof key === 'string') writeText(out, key);
  else if (typeof key === 'number') writeNumber(out, NUMBER, key);
  else if (key === null) out.byte(NULL);
  else if (typeof key === 'boolean') out.byte(key ? TRUE : FALSE);
  else if (typeof key === 'bigint') writeDigits(out, BIGINT, key, 0);
  else if (key instanceof Decimal) writeDigits(out, DECIMAL, key.units, key.scale);
  else if (key instanceof Date) writeNumber(out, DATE, key.getTime());
  else if (Array.isArray(key)) {
    out.byte(TUPLE);
    for (const part of key) writeKey(out, part);
    out.byte(END);
  } else {
    const kinds = 'a string, number, bigint, Decimal, boolean, Date, null or an array of them';
    const hint = key === undefined ? ' Is a column misspelt, or missing from `columns`?' : '';
    throw new TypeError(`a key must be ${kinds}, not ${inspect(key, { depth: 0 })}.${hint}`);
  }
}

/**
 * Writes UTF-8 with 1 added to every byte, so that 0 can mark the end. Lone surrogates are kept.
 */
function writeText(out: Writer, text: string): void {
  const bytes = out.room(text.length * 3 + 2);
  let at = out.length;
  bytes[at++] = STRING;
  for (let n = 0; n < text.length; n++) {
    const unit = text.charCodeAt(n);
    if (unit < 0x80) {
      bytes[at++] = unit + 1;
      continue;
    }
    const point = text.codePointAt(n) ?? 0;
    const tails = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    if (tails === 3) n++;
    bytes[at++] = (((0xff80 >> tails) & 0xff) | (point >> (6 * tails))) + 1;
    for (let tail = tails - 1; tail >= 0; tail--)
      bytes[at++] = (0x80 | ((point >> (6 * tail)) & 0x3f)) + 1;
  }
  bytes[at++] = END;
  out.length = at;
}

function readText(from: Reader): string {
  let text = '';
  for (let byte = from.byte(); byte !== END; byte = from.byte()) {
    let point = byte - 1;
    if (point >= 0x80) {
      const tails = point < 0xe0 ? 1 : point < 0xf0 ? 2 : 3;
      point &= 0x3f >> tails;
      for (let tail = 0; tail < tails; tail++) point = (point << 6) | ((from.byte() - 1) & 0x3f);
    }
    text += point < 0x10000 ? String.fromCharCode(point) : String.fromCodePoint(point);
  }
  return text;
}

function invert(bytes: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; at++) bytes[at] = ~(bytes[at] ?? 0);
}

/** 0 and -0 are the same key. All NaNs are the same key, which sorts last. */
function writeNumber(out: Writer, tag: number, value: number): void {
  out.byte(tag);
  const start = out.length;
  out.double(value === 0 ? 0 : value);
  if (Number.isNaN(value)) out.bytes.fill(0xff, start, out.length);
  else if (value < 0) invert(out.bytes, start, out.length);
  else out.bytes[start] = (out.bytes[start] ?? 0) | 0x80;
}

const eight = Buffer.alloc(8);

function readNumber(from: Reader): number {
  for (let n = 0; n < 8; n++) eight[n] = from.byte();
  if ((eight[0] ?? 0) < 0x80) invert(eight, 0, 8);
  else eight[0] = (eight[0] ?? 0) & 0x7f;
  return eight.readDoubleBE();
}

/**
 * Writes the sign, the position of the decimal point, and the digits without trailing zeros. So
 * 1.50 and 1.5 are the same key.
 */
function writeDigits(out: Writer, tag: number, units: bigint, scale: number): void {
  out.byte(tag);
  out.byte(units < 0n ? 1 : units === 0n ? 2 : 3);
  if (units === 0n) return;
  const digits = String(units < 0n ? -units : units);
  const start = out.length;
  const bytes = out.room(digits.length + 3);
  let at = bytes.writeUInt16BE(digits.length - scale + 0x8000, start);
  let count = digits.length;
  while (digits.charCodeAt(count - 1) === 48) count--;
  for (let n = 0; n < count; n++) bytes[at++] = digits.charCodeAt(n);
  bytes[at++] = END;
  out.length = at;
  if (units < 0n) invert(bytes, start, at);
}

function readDigits(from: Reader): Decimal {
  const sign = from.byte() - 2;
  if (sign === 0) return new Decimal(0n, 0);
  const next = () => from.byte() ^ (sign < 0 ? 0xff : 0);
  const point = next() * 256 + next() - 0x8000;
  let digits = '';
  for (let byte = next(); byte !== END; byte = next()) digits += String.fromCharCode(byte);
  return new Decimal(
    BigInt(sign) * BigInt(digits.padEnd(point, '0')),
    Math.max(0, digits.length - point),
  );
}

export function readKey(from: Reader): Key {
  const tag = from.byte();
  if (tag === STRING) return readText(from);
  if (tag === NUMBER) return readNumber(from);
  if (tag === BIGINT) return readDigits(from).units;
  if (tag === DECIMAL) return readDigits(from);
  if (tag === DATE) return new Date(readNumber(from));
  if (tag !== TUPLE) return tag === NULL ? null : tag === TRUE;
  const parts: Key[] = [];
  while (from.bytes[from.at] !== END) parts.push(readKey(from));
  from.at++;
  return parts;
}

const scratch = new Writer();

/** A key's bytes as a string. These strings compare in the same way as their keys. */
export function keyId(key: unknown): string {
  scratch.length = 0;
  writeKey(scratch, key);
  return scratch.bytes.toString('latin1', 0, scratch.length);
}

export function hashPartition(
  bytes: Uint8Array,
  start: number,
  end: number,
  partitions: number,
): number {
  return (hashBytes(bytes, start, end) >>> 1) % partitions;
}

/** The partition that a key goes to when a job has no `partitioner`. */
export function partitionOf(key: Key, partitions: number): number {
  scratch.length = 0;
  writeKey(scratch, key);
  return hashPartition(scratch.bytes, 0, scratch.length, partitions);
}

export function keyFromId(id: string): Key {
  return readKey(new Reader(Buffer.from(id, 'latin1')));
}

/** The order in which keys reach a reducer and the output. */
export function compareKeys(a: Key, b: Key): number {
  scratch.length = 0;
  writeKey(scratch, a);
  const middle = scratch.length;
  writeKey(scratch, b);
  return compareBytes(scratch.bytes, 0, middle, scratch.bytes, middle, scratch.length);
}
