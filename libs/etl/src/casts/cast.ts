/** Strict casts from text, in SQL. A text that does not hold exactly such a value gives NULL. */
import { literals } from '@mw/partitioned-store/duckdb';
import { isNested, type SourceType } from '../source-type.js';
import { parseNumber, quickNumber, type DecimalMark } from './number.js';
import { parseTemporal } from './temporal.js';

/** How one column's values are written. */
export interface Spelling {
  readonly mark?: DecimalMark;
  /** Besides ISO 8601. */
  readonly formats?: readonly string[];
  /** Digits past microseconds are cut. */
  readonly truncate?: boolean;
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

export function meansNoValue(text: string): string {
  return `(${text} is null or ${isOneOf(`lower(trim(${text}))`, NO_VALUE)})`;
}

export function strictCast(
  text: string,
  type: SourceType,
  { mark, formats = [], truncate }: Spelling,
  timezone: string,
): Cast {
  const trimmed = `trim(${text})`;
  const only = (guess: string): Cast => ({ guess, value: (column) => column });
  const checked = (guess: string, holds: (guess: string) => string[], otherwise: string): Cast => ({
    guess,
    // Each test has its own branch, because DuckDB would reorder those of an `OR`.
    value: (column) => {
      const quick = holds(column).map((test) => `when ${test} then ${column}`);
      return `case ${quick.join(' ')} when ${text} is not null then ${otherwise} end`;
    },
  });
  switch (type) {
    case 'text':
      return only(text);
    case 'json':
      return only(`case when json_valid(${text}) then ${text} end`);
    case 'boolean':
      return only(`case
        when ${isOneOf(`lower(${trimmed})`, ['true', 't', 'yes', 'y', '1'])} then true
        when ${isOneOf(`lower(${trimmed})`, ['false', 'f', 'no', 'n', '0'])} then false end`);
    case 'timestamp': {
      const cut = truncate
        ? `regexp_replace(${trimmed}, '(:\\d\\d\\.\\d{6})\\d+', '\\1')`
        : trimmed;
      return only(parseTemporal(cut, type, formats, timezone));
    }
    case 'date': {
      const parse = parseTemporal(trimmed, type, formats, timezone);
      if (formats.length > 0) return only(parse);
      const holds = (guess: string) => [`strlen(${text}) = 10 and ${guess}::varchar = ${text}`];
      return checked(`try_cast(${text} as date)`, holds, parse);
    }
    default: {
      const { guess, holds } = quickNumber(text, type, mark);
      return checked(guess, holds, parseNumber(trimmed, type, mark));
    }
  }
}

/** A strict cast as one expression. */
export function castText(...args: Parameters<typeof strictCast>): string {
  const { guess, value } = strictCast(...args);
  return value(`(${guess})`);
}

/** Why a cell is not of its column's type, and the key that would settle it, if one would. */
export function explainCell(cell: string, type: SourceType): string {
  if (isNested(type)) return `a value in it does not fit ${type}`;
  const shown = JSON.stringify(cell.length > 60 ? `${cell.slice(0, 60)}…` : cell);
  const text = cell.trim();
  const problem = `${shown} is not ${type === 'integer' ? 'an' : 'a'} ${type}`;
  if (type === 'date' || type === 'timestamp') {
    if (/^\d\d?[/.-]\d\d?[/.-]\d\d(\d\d)?\b/.test(text)) {
      return `${problem}, or could be two: give the column a format, such as "%d/%m/%Y"`;
    }
    if (/^\d{10}(\d{3})?$/.test(text)) return `${problem}: set the format epoch_s or epoch_ms`;
    if (/^\d{5}(\.\d+)?$/.test(text))
      return `${problem}: for a spreadsheet's day number, set the format excel`;
    if (type === 'date' && /\d:\d\d/.test(text)) return `${problem}: it has a time of day`;
    if (type === 'timestamp' && /^\d{4}-\d\d-\d\d[T ][\d:]+$/.test(text)) {
      return `${problem}: there is no such time in the project's time zone`;
    }
    return `${problem}. If it is, give the column a format`;
  }
  if (type === 'boolean' || type === 'json') return problem;
  if (/^[+-]?\d{1,3},\d{3}$/.test(text)) {
    return `${problem}, or could be two: set the source's decimal to "." or ","`;
  }
  return /^[+-]?\d*[.,]?\d+$/.test(text) ? `${shown} does not fit ${type} exactly` : problem;
}
