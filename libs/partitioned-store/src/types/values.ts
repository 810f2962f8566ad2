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

/** Like assignment, except that `__proto__` is a name like any other. */
export function setField(object: object, name: string, value: unknown): void {
  if (name !== '__proto__') (object as Record<string, unknown>)[name] = value;
  else Object.defineProperty(object, name, { value, ...ORDINARY });
}

const ORDINARY = { enumerable: true, writable: true, configurable: true };
