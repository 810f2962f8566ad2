/** Checks what a program gives against a table's types, and turns it into what Parquet stores. */
import { inspect } from 'node:util';
import { didYouMean, MwError } from '../errors.js';
import { parserOf, valueError } from './scalar.js';
import { columnType, type Column, type DataType } from './schema.js';
import { setField } from './values.js';

/** Adds up, roughly, the memory that encoded values take. */
export interface Meter {
  bytes: number;
}

type Encoder = (value: unknown) => unknown;

/** The values of an object's fields, in the order of `columns`. */
export function fieldsEncoder(
  columns: readonly Column[],
  meter: Meter,
  prefix = '',
): (record: object) => unknown[] {
  const names = new Set(columns.map(({ name }) => name));
  const readers = columns.map(({ name, type, nullable }) => {
    const encode = encoderOf(prefix + name, type, nullable, meter);
    // Every object inherits something called `constructor`, say.
    const inherited = name in Object.prototype;
    return (record: object) =>
      encode(inherited && !Object.hasOwn(record, name) ? null : record[name as keyof object]);
  });
  return (record) => {
    for (const key in record) {
      if (names.has(key)) continue;
      throw new MwError('BAD_ROW', `the table has no column ${prefix}${key}`, {
        hint: didYouMean(key, names) ?? 'Leave it out, or add it with addColumns.',
      });
    }
    return readers.map((read) => read(record));
  };
}

export function isRecord(value: unknown): value is object {
  return Object.prototype.toString.call(value) === '[object Object]';
}

function encoderOf(path: string, type: DataType, nullable = true, meter: Meter): Encoder {
  const encode = presentEncoder(path, type, meter);
  return (value) => {
    meter.bytes += 24;
    const absent = value === null || value === undefined;
    const encoded = absent ? (nullable ? null : undefined) : encode(value);
    if (encoded === undefined)
      throw valueError('BAD_ROW', path, columnType({ type, nullable }), value);
    return encoded;
  };
}

function presentEncoder(path: string, type: DataType, meter: Meter): Encoder {
  if (typeof type === 'string') {
    const parse = parserOf(type);
    if (type !== 'string' && type !== 'binary') return parse;
    return (value) => {
      const scalar = parse(value) as string | Uint8Array | undefined;
      meter.bytes += scalar?.length ?? 0;
      // The program may fill its buffer again before the row is written.
      return typeof scalar === 'object' ? new Uint8Array(scalar) : scalar;
    };
  }
  switch (type.type) {
    case 'array': {
      const element = encoderOf(`${path}[]`, type.elementType, type.containsNull, meter);
      return (value) =>
        Array.isArray(value) || ArrayBuffer.isView(value)
          ? Array.from(value as ArrayLike<unknown>, (each) => element(each))
          : undefined;
    }
    case 'map': {
      const key = encoderOf(`a key of ${path}`, type.keyType, false, meter);
      const item = encoderOf(`a value of ${path}`, type.valueType, type.valueContainsNull, meter);
      return (value) => {
        const entries = pairsOf(value)?.map(([k, v]) => ({ key: key(k), value: item(v) }));
        const whole = { depth: null, maxArrayLength: null, maxStringLength: null };
        const keys = entries?.map((e) =>
          typeof e.key === 'object' ? inspect(e.key, whole) : e.key,
        );
        if (new Set(keys).size < (keys?.length ?? 0))
          throw new MwError('BAD_ROW', `${path} has the same key twice`);
        return entries;
      };
    }
    case 'struct': {
      const encode = fieldsEncoder(type.fields, meter, `${path}.`);
      return (value) => {
        if (!isRecord(value)) return undefined;
        const values = encode(value);
        const struct = {};
        type.fields.forEach(({ name }, n) => setField(struct, name, values[n]));
        return struct;
      };
    }
  }
}

function pairsOf(map: unknown): (readonly [unknown, unknown])[] | undefined {
  if (map instanceof Map) return [...(map as Map<unknown, unknown>)];
  if (isRecord(map)) return Object.entries(map);
  if (!Array.isArray(map) || !map.every((entry) => isRecord(entry) && 'key' in entry))
    return undefined;
  return (map as { key: unknown; value: unknown }[]).map(({ key, value }) => [key, value]);
}
