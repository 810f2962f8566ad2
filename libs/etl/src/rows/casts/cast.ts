/** Strict casts from text, in SQL. A text that does not hold exactly such a value gives NULL. */
import { literals } from '@mw/partitioned-store/duckdb/internal';
import type { SourceType } from '../../source/column-type.js';
import { hasLeadingZero, mayBeThousands, parseNumber, quickNumber } from './number.js';
import { withoutUnit, type DecimalMark } from './number.js';
import { parseTemporal, type RepeatedTime } from './temporal.js';

/** How one column's values are written. */
export interface Spelling {
  readonly mark?: DecimalMark;
  /** Besides ISO 8601. */
  readonly formats?: readonly string[];
  /** Digits past microseconds are cut. */
  readonly truncate?: boolean;
  readonly repeated?: RepeatedTime;
  /** The text beside each number, such as `$`. A number with `%` is divided by 100. */
  readonly unit?: string;
  /** A number without its `%` is the share itself, as a workbook stores it. */
  readonly plainShares?: boolean;
  readonly noLeadingZeros?: boolean;
  /** Until the mark is known, `1.500` is refused as `1,500` is. */
  readonly pointInDoubt?: boolean;
}

/**
 * A cast in two steps, so that a query can keep `guess` as a column. Checking DuckDB's own cast
 * costs a fraction of a regular expression, and settles nearly every cell.
 */
export interface Cast {
  readonly guess: string;
  readonly value: (guess: string) => string;
}

/** What people and programs write for "no value". In a text column they stay text. */
const NO_VALUE = ['', 'na', 'n/a', '#n/a', 'n.a.', 'nan', 'nat', 'null', 'none', '\\n', '-', '--'];

/** DuckDB makes a join of `IN` and `list_contains`, and then runs it even inside a `CASE`. */
export function isOneOf(text: string, words: readonly string[]): string {
  return `(list_position(${literals(words)}, ${text}) is not null)`;
}

/** SQL for whether a text is NULL, or a word such as `n/a`. */
export function meansNoValue(text: string): string {
  return `(${text} is null or ${isOneOf(`lower(trim(${text}))`, NO_VALUE)})`;
}

/** A text without its unit, and without the digits that its column cuts. */
export function bareText(text: string, { unit, truncate }: Spelling): string {
  if (unit) return withoutUnit(text, unit);
  return truncate ? `regexp_replace(${text}, '(:\\d\\d\\.\\d{6})\\d+', '\\1')` : text;
}

const only = (guess: string): Cast => ({ guess, value: (column) => column });

/** `guess` where one of the quick tests `holds`, and else the exact value. */
const checked = (
  text: string,
  guess: string,
  holds: (guess: string) => string[],
  otherwise: string,
): Cast => ({
  guess,
  // Each test has its own branch, because DuckDB would reorder those of an `OR`.
  value: (column) => {
    const quick = holds(column).map((test) => `when ${test} then ${column}`);
    return `case ${quick.join(' ')} when ${text} is not null then ${otherwise} end`;
  },
});

/** The cast of a text to a type without parts. */
export function strictCast(
  text: string,
  type: SourceType,
  spelling: Spelling,
  timezone: string,
): Cast {
  const { formats = [], repeated } = spelling;
  const trimmed = `trim(${text})`;
  switch (type) {
    case 'text':
      return only(text);
    case 'json':
      return only(`case when json_valid(${text}) then ${text} end`);
    case 'boolean':
      return only(`case
        when ${isOneOf(`lower(${trimmed})`, ['true', 't', 'yes', 'y', '1'])} then true
        when ${isOneOf(`lower(${trimmed})`, ['false', 'f', 'no', 'n', '0'])} then false end`);
    case 'timestamp':
      return only(parseTemporal(bareText(trimmed, spelling), type, formats, timezone, repeated));
    case 'date': {
      const parse = parseTemporal(trimmed, type, formats, timezone);
      if (formats.length > 0) return only(parse);
      const holds = (guess: string) => [`strlen(${text}) = 10 and ${guess}::varchar = ${text}`];
      return checked(text, `try_cast(${text} as date)`, holds, parse);
    }
    default:
      return numberCast(text, type, spelling);
  }
}

function numberCast(text: string, type: SourceType, spelling: Spelling): Cast {
  const { mark, unit } = spelling;
  const bare = bareText(`trim(${text})`, spelling);
  const unless = (tests: readonly string[], value: string) =>
    tests.length === 0 ? value : `case when not (${tests.join(' or ')}) then ${value} end`;
  const zero = spelling.noLeadingZeros ? [hasLeadingZero(bare)] : [];
  const open = spelling.pointInDoubt && !mark ? [mayBeThousands(bare)] : [];
  const parse = (exponent?: number) =>
    unless([...zero, ...open], parseNumber(bare, type, mark, exponent));
  if (unit === '%') {
    const isShare = spelling.plainShares ? 'true' : `regexp_full_match(${bare}, '[0.,]+')`;
    return only(`case when contains(${text}, '%') then ${parse(-2)}
      when ${isShare} then ${parse()} end`);
  }
  const { guess, holds } = quickNumber(unit ? bare : text, type, mark);
  // The quick tests pass no integer or decimal with a leading zero, and no integer such as 2.000.
  const missed = type === 'double' ? [...zero, ...open] : type === 'integer' ? [] : open;
  return checked(text, unless(missed, guess), holds, parse());
}

/** A strict cast as one expression. */
export function castText(...args: Parameters<typeof strictCast>): string {
  const { guess, value } = strictCast(...args);
  return value(`(${guess})`);
}
