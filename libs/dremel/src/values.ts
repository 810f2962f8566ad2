/** What records are made of. */

/** What a leaf holds. An integer too large for a number is a bigint, and only Parquet files give bytes. */
export type Scalar = string | number | bigint | boolean | Uint8Array;

/** What a field of an assembled record holds. */
export type Value = Scalar | null | Value[] | NestedRecord;

/** An assembled record, or a group within one. */
export interface NestedRecord {
  [field: string]: Value;
}

export function isScalar(value: unknown): value is Scalar {
  const type = typeof value;
  return type === 'string' || type === 'number' || type === 'boolean' || type === 'bigint';
}

/**
 * Whether a value is a plain object. A Date or a Map has no keys, and would be assembled as empty.
 */
export function isGroup(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== 'object' || value === null) return false;
  return (
    value.constructor === Object || Object.prototype.toString.call(value) === '[object Object]'
  );
}

/** A value's kind, for a message. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return 'a list';
  if (isGroup(value)) return 'an object';
  return `a ${typeof value === 'object' ? Object.prototype.toString.call(value).slice(8, -1) : typeof value}`;
}

/** Like assignment, except that `__proto__` is a name like any other. */
export function setField(group: NestedRecord, name: string, value: Value): void {
  if (name !== '__proto__') group[name] = value;
  else
    Object.defineProperty(group, name, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
}
