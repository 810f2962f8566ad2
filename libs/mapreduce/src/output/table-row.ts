/** A pair as a row of a table. A value that its column can't hold exactly is an error. */
import type { Column, DataType } from '@mw/partitioned-store';
import { typeName } from '@mw/partitioned-store/internal';
import type { Key } from '../codec/key.js';
import { isPlainObject } from '../codec/value.js';
import { Decimal } from '../decimal.js';
import { jsonText } from './format.js';
import { preview } from '../job/job-error.js';

/** A column of a job's output. With `json`, any value is stored as its JSON text. */
export interface OutputColumn extends Column {
  readonly json?: boolean;
}

const DAY = /^\d{4}-\d\d-\d\d$/;
const TIME = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6}0*)?(Z|[+-]\d\d(:?\d\d)?)?)?$/;

/**
 * The key, or each part of a tuple, fills the first columns. The value fills the rest: an object
 * by name, an array in order, and anything else the one that is left.
 */
export function cellsOf(
  key: Key,
  value: unknown,
  columns: readonly OutputColumn[],
): (string | null)[] {
  const cells: unknown[] = Array.isArray(key) && !columns[0]?.json ? [...(key as Key[])] : [key];
  const rest = columns.slice(cells.length);
  const single = rest.length === 1 && rest[0]?.json;
  if (isPlainObject(value) && !single) {
    const stray = Object.keys(value).find(
      (name) => !columns.some((column) => column.name === name),
    );
    const missing = rest.find(({ name }) => !Object.hasOwn(value, name));
    if (stray !== undefined)
      throw new TypeError(`the value has ${stray}, which is not in \`output\``);
    if (missing) throw new TypeError(`the value lacks the column ${missing.name}`);
    return columns.map((column, n) =>
      cellText(Object.hasOwn(value, column.name) ? value[column.name] : cells[n], column),
    );
  }
  if (Array.isArray(value) && !single) cells.push(...(value as unknown[]));
  else if (rest.length > 0 || (value !== undefined && value !== null)) cells.push(value);
  if (cells.length !== columns.length) {
    throw new TypeError(
      `${preview([key, value])} has ${cells.length} parts, and \`output\` has ${columns.length} columns`,
    );
  }
  return columns.map((column, n) => cellText(cells[n], column));
}

function cellText(value: unknown, { name, type, json }: OutputColumn): string | null {
  if (value === null || value === undefined) return null;
  const text = json ? jsonText(value) : exactText(value, type);
  if (text !== undefined) return text;
  const kind = type === 'long' ? 'integer' : type === 'string' ? 'text' : typeName(type);
  throw new TypeError(`the column ${name} is ${kind}, which cannot hold ${preview(value)} exactly`);
}

function exactText(value: unknown, type: DataType): string | undefined {
  if (type === 'boolean') return typeof value === 'boolean' ? String(value) : undefined;
  if (type === 'date' || type === 'timestamp') {
    const text =
      value instanceof Date && !Number.isNaN(value.getTime()) ? value.toISOString() : value;
    if (typeof text !== 'string') return undefined;
    const day = text.replace(/T00:00:00(\.0+)?Z$/, '');
    return type === 'date' ? (DAY.test(day) ? day : undefined) : TIME.test(text) ? text : undefined;
  }
  if (
    typeof value !== 'string' &&
    typeof value !== 'number' &&
    typeof value !== 'bigint' &&
    !(value instanceof Decimal)
  )
    return undefined;
  if (type === 'string' || (type === 'double' && typeof value === 'number')) return String(value);
  if (type === 'long' && Number.isSafeInteger(value)) return String(value);
  // A whole number past 2^53 has already lost digits.
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) return undefined;
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$/i.test(String(value))) return undefined;
  if (type === 'double') return String(value);

  const [precision = 19, scale = 0] = typeName(type).match(/\d+/g)?.map(Number) ?? [];
  const decimal = Decimal.from(value);
  const fitted = decimal.dividedBy(1, scale);
  const fits =
    type === 'long'
      ? BigInt.asIntN(64, fitted.units) === fitted.units
      : String(fitted.units).replace('-', '').length <= precision;
  return fits && fitted.compare(decimal) === 0 ? fitted.toString() : undefined;
}
