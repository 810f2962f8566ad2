/** Encodes values as bytes for the shuffle. A value that would not decode unchanged is refused. */
import { inspect } from 'node:util';
import { Decimal } from '../decimal.js';
import type { Reader, Writer } from './bytes.js';

const NULL = 0;
const UNDEFINED = 1;
const FALSE = 2;
const TRUE = 3;
const COUNT = 4;
const DOUBLE = 5;
const BIGINT = 6;
const DECIMAL = 7;
const DATE = 8;
const LATIN1 = 9;
const UTF16 = 10;
const ARRAY = 11;
const OBJECT = 12;
const BYTES = 13;
const MAP = 14;
const SET = 15;

/** A value that is nested deeper than this probably contains itself. */
const MAX_DEPTH = 200;
const SHORT = 24;

export function writeValue(out: Writer, value: unknown, depth = 0): void {
  if (typeof value === 'number') {
    const isCount = value === value >>> 0 && !Object.is(value, -0);
    out.byte(isCount ? COUNT : DOUBLE);
    if (isCount) out.size(value);
    else out.double(value);
  } else if (typeof value === 'string') writeText(out, value);
  else if (value === null) out.byte(NULL);
  else if (value === undefined) out.byte(UNDEFINED);
  else if (typeof value === 'boolean') out.byte(value ? TRUE : FALSE);
  else if (typeof value === 'bigint') {
    out.byte(BIGINT);
    writeValue(out, Number.isSafeInteger(Number(value)) ? Number(value) : String(value));
  } else writeObject(out, value, depth + 1);
}

function writeObject(out: Writer, value: unknown, depth: number): void {
  if (depth > MAX_DEPTH)
    throw new TypeError(`a value contains itself, or is nested over ${MAX_DEPTH} deep`);
  const list = (tag: number, items: readonly unknown[]) => {
    out.byte(tag);
    out.size(items.length);
    for (const item of items) writeValue(out, item, depth);
  };
  if (Array.isArray(value)) list(ARRAY, value);
  else if (value instanceof Decimal) {
    out.byte(DECIMAL);
    out.size(value.scale);
    writeValue(out, Number.isNaN(value.small) ? String(value.units) : value.small);
  } else if (value instanceof Uint8Array) {
    out.byte(BYTES);
    out.size(value.length);
    out.copy(value);
  } else if (value instanceof Date) {
    out.byte(DATE);
    out.double(value.getTime());
  } else if (value instanceof Set) list(SET, [...value]);
  else if (value instanceof Map) list(MAP, [...value]);
  else if (isPlainObject(value)) {
    const names = Object.keys(value);
    out.byte(OBJECT);
    out.size(names.length);
    for (const name of names) {
      writeText(out, name);
      writeValue(out, value[name], depth);
    }
  } else {
    throw new TypeError(`a value must be plain data, not ${inspect(value, { depth: 0 })}`);
  }
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Writes Latin-1 or UTF-16, because UTF-8 would lose a lone surrogate. */
function writeText(out: Writer, text: string): void {
  const wide = /[^\0-\xff]/.test(text);
  out.byte(wide ? UTF16 : LATIN1);
  out.size(wide ? text.length * 2 : text.length);
  const bytes = out.room(text.length * 2);
  if (wide || text.length > SHORT)
    out.length += bytes.write(text, out.length, wide ? 'utf16le' : 'latin1');
  else for (let n = 0; n < text.length; n++) bytes[out.length++] = text.charCodeAt(n);
}

export function readValue(from: Reader): unknown {
  const tag = from.byte();
  switch (tag) {
    case COUNT:
      return from.size();
    case DOUBLE:
      return from.double();
    case LATIN1:
    case UTF16: {
      const size = from.size();
      return from.bytes.toString(tag === UTF16 ? 'utf16le' : 'latin1', from.at, (from.at += size));
    }
    case BIGINT:
      return BigInt(readValue(from) as number | string);
    case DECIMAL: {
      const scale = from.size();
      return new Decimal(BigInt(readValue(from) as number | string), scale);
    }
    case DATE:
      return new Date(from.double());
    case BYTES: {
      const size = from.size();
      return new Uint8Array(from.bytes.subarray(from.at, (from.at += size)));
    }
    case ARRAY:
      return readList(from);
    case SET:
      return new Set(readList(from));
    case MAP:
      return new Map(readList(from) as [unknown, unknown][]);
    case OBJECT:
      return readObject(from);
    default:
      return [null, undefined, false, true][tag];
  }
}

function readList(from: Reader): unknown[] {
  const items = [];
  for (let left = from.size(); left > 0; left--) items.push(readValue(from));
  return items;
}

function readObject(from: Reader): object {
  let object: Record<string, unknown> = {};
  for (let left = from.size(); left > 0; left--) {
    const name = readValue(from) as string;
    const value = readValue(from);
    // Assigning to `__proto__` would set the prototype.
    if (name === '__proto__') object = { ...object, [name]: value };
    else object[name] = value;
  }
  return object;
}
