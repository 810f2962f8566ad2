/** Casts from a database's text, in SQL. A text that does not hold exactly such a value gives NULL. */
import { sqlType } from '@mw/partitioned-store/duckdb/internal';
import { castText } from '../rows/casts/cast.js';
import { inZone, parseTemporal } from '../rows/casts/temporal.js';
import { listOf, partsOf, storedType, type SourceType } from '../source/column-type.js';
import type { DatabaseColumn } from './declaration.js';
import type { RemoteColumn } from './reader.js';
import { unescaped } from './spool.js';

/** What a cast depends on. */
export type CastColumn = Pick<DatabaseColumn, 'type' | 'utc' | 'repeated_time'> & {
  readonly remote: RemoteColumn;
};

/** An item of a PostgreSQL array: in quotes, or else up to the next comma. */
const ITEM = String.raw`(?s)"(?:[^"\\]|\\.)*"|[^,]+`;

/** The value of a spool's cell. */
export function castCell(cell: string, column: CastColumn, timezone: string): string {
  const { type } = column;
  if (type === 'bytes')
    return `case when starts_with(${cell}, '\\\\x') then try(unhex(${cell}[4:])) end`;
  const parts = partsOf(type);
  if ('item' in parts) return castArray(unescaped(cell), parts.item, column, timezone);
  // No number or time has a character that is escaped.
  const text = type === 'text' || type === 'json' ? unescaped(cell) : cell;
  return castScalar(text, type, column, timezone);
}

function castArray(text: string, type: SourceType, column: CastColumn, timezone: string): string {
  const unquoted = String.raw`case when item = 'NULL' then null when starts_with(item, '"')
    then regexp_replace(item[2:-2], '(?s)\\(.)', '\1', 'g') else item end`;
  const texts = `list_transform(regexp_extract_all((${text})[2:-2], '${ITEM}'), lambda item: ${unquoted})`;
  const value = castScalar('item', type, column, timezone);
  const values = `list_transform([${texts}], lambda texts:
    list_transform([list_transform(texts, lambda item: ${value})], lambda items:
      case when list_count(items) = list_count(texts) then items end)[1])[1]`;
  // An array of several dimensions starts with {{, and one that isn't counted from 1 with [.
  return `case when regexp_matches(${text}, '^\\{[^{]') then ${type === 'text' ? texts : values} end`;
}

function castScalar(text: string, type: SourceType, column: CastColumn, timezone: string): string {
  const { remote } = column;
  const isNative = remote.types[0] === type || remote.types[0] === listOf(type);
  const isExact = isNative && remote.typed === true;
  const plain = `try_cast(${text} as ${sqlType(storedType(type))})`;
  switch (type) {
    case 'text':
      return text;
    case 'json':
      return isExact ? text : castText(text, type, {}, timezone);
    case 'boolean':
      return isExact ? plain : castText(text, type, {}, timezone);
    case 'date':
      return castText(text, type, {}, timezone);
    case 'timestamp':
      return castTimestamp(text, column, remote.utc || column.utc ? 'UTC' : timezone);
    case 'double':
      // A whole number must keep its last digits.
      return isExact
        ? plain
        : `case when not regexp_full_match(${text}, '-?\\d{16,}')
            or try_cast(${plain} as hugeint) = try_cast(${text} as hugeint) then ${plain} end`;
    default:
      return isExact ? plain : castText(text, type, { mark: '.', noLeadingZeros: true }, timezone);
  }
}

function castTimestamp(text: string, column: CastColumn, timezone: string): string {
  const { remote, repeated_time: repeated = 'neither' } = column;
  const isNative = remote.types[0]?.startsWith('timestamp') === true && remote.typed === true;
  if (!isNative) return parseTemporal(text, 'timestamp', [], timezone, repeated);
  // This leaves out infinity, years past 9999 and years BC. The only offset that comes is +00.
  const isOrdinary = `${text} like '____-%' and not ends_with(${text}, 'BC') and ${text} >= '0001'`;
  const instant = inZone(`try_cast(${text} as timestamp)`, timezone, repeated);
  return `case when ${isOrdinary} then ${instant} end`;
}
