/** MongoDB's Extended JSON, which wraps a value in an object to give its type: `{"$oid": "65f0"}`. */
import { membersOf, unquote } from './tokens.js';

const STARTS_WITH_DOLLAR_KEY = /^\{\s*"\$/;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/**
 * The plain JSON value that a wrapper stands for, in the canonical or the relaxed form. Anything
 * else is returned as it is, and so are wrappers of several parts, such as `$binary`.
 */
export function plainToken(token: string): string {
  if (!token.startsWith('{') || !STARTS_WITH_DOLLAR_KEY.test(token)) return token;
  const [only, other] = membersOf(token);
  return (only && !other ? unwrap(...only) : undefined) ?? token;
}

function unwrap(key: string, value: string): string | undefined {
  const isString = value.startsWith('"');
  switch (key) {
    case '$oid':
    case '$uuid':
    case '$symbol':
      return isString ? value : undefined;
    case '$numberInt':
    case '$numberLong':
    case '$numberDouble':
    case '$numberDecimal':
      if (JSON_NUMBER.test(unquote(value))) return unquote(value);
      // NaN and Infinity stay strings.
      return isString ? value : undefined;
    case '$date':
      return isString ? value : instantOf(plainToken(value));
    case '$undefined':
      return value === 'true' ? 'null' : undefined;
    default:
      return undefined;
  }
}

/** Milliseconds since 1970, as a JSON string in ISO 8601. */
function instantOf(milliseconds: string): string | undefined {
  const date = new Date(/^-?\d+$/.test(milliseconds) ? Number(milliseconds) : NaN);
  return Number.isNaN(date.getTime()) ? undefined : JSON.stringify(date);
}
