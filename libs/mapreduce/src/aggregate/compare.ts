/** The order that `min`, `max` and `top` use. */
import { compareKeys, type Key } from '../codec/key.js';
import { Decimal, NUMBER_TEXT } from '../decimal.js';

let textIsTyped = false;

/**
 * A CSV cell is text even if it holds a number, so such text compares by its size. A table has
 * other types for numbers, and its text compares as it does in SQL.
 */
export function setTextIsTyped(typed: boolean): void {
  textIsTyped = typed;
}

function isNumeric(value: Key): value is number | bigint | Decimal | string {
  if (typeof value === 'string') return !textIsTyped && NUMBER_TEXT.test(value.trim());
  return typeof value === 'bigint' || value instanceof Decimal || Number.isFinite(value);
}

/** Puts a number of any type where doubles are in the order of keys. */
const placeholderKey = (value: Key) => (isNumeric(value) ? 0 : value);

/** The order of keys, except that numbers of all types compare by their size. */
export function compare(a: Key, b: Key): number {
  if (a === b) return 0;
  if (a instanceof Decimal && b instanceof Decimal) return a.compare(b);
  if (typeof a === typeof b && (typeof a === 'number' || typeof a === 'bigint')) {
    if (a < (b as typeof a)) return -1;
    if (a > (b as typeof a)) return 1;
  }
  if (!isNumeric(a) || !isNumeric(b)) return compareKeys(placeholderKey(a), placeholderKey(b));
  // Rounding never turns an order round, so only a tie needs every digit.
  return Number(a) - Number(b) || Decimal.from(a).compare(Decimal.from(b)) || compareKeys(a, b);
}
