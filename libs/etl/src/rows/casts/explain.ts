/** Why a cell is not of its column's type, and the key that would settle it, if one would. */
import { isNested, isTemporal } from '../../source/column-type.js';
import type { SourceColumn } from '../../source/declaration.js';

const quoted = (cell: string) => JSON.stringify(cell.length > 60 ? `${cell.slice(0, 60)}…` : cell);

const PAST_MICROSECONDS = /:\d\d\.\d{6}0*[1-9]/;

/** The reason for a reject whose cast failed. */
export function explainCell(cell: string, column: SourceColumn): string {
  const { type, truncate } = column;
  if (type.includes('timestamp') && !truncate && PAST_MICROSECONDS.test(cell)) {
    const subject = isNested(type) ? 'a timestamp in it' : quoted(cell);
    return `${subject} has digits past microseconds: give the column \`truncate: true\` to cut them`;
  }
  if (isNested(type)) {
    const local = type.includes('timestamp') && /\d:\d\d(\.\d+)?"/.test(cell);
    const hint = '. For a time that came twice as the clocks went back, set repeated_time';
    return `a value in it does not fit ${type}${local ? hint : ''}`;
  }
  const problem = `${quoted(cell)} is not ${type === 'integer' ? 'an' : 'a'} ${type}`;
  if (type === 'boolean' || type === 'json') return problem;
  const text = cell.trim();
  return isTemporal(type) ? problem + dateHint(text, column) : explainNumber(text, column, problem);
}

/** The reason for a reject whose wall-clock time could be either of two instants. */
export function explainRepeatedTime(cell: string): string {
  return `${quoted(cell)} came twice as the clocks went back, and the rows' order does not tell which this is: set the column's repeated_time to earlier or later`;
}

function dateHint(text: string, { type }: SourceColumn): string {
  if (/^\d\d?[/.-]\d\d?[/.-]\d\d(\d\d)?\b/.test(text))
    return ', or could be two: give the column a format, such as "%d/%m/%Y"';
  if (/^\d{10}(\d{3})?$/.test(text)) return ': set the format epoch_s or epoch_ms';
  if (/^\d{5}(\.\d+)?$/.test(text)) return ": for a spreadsheet's day number, set the format excel";
  if (type === 'date' && /\d:\d\d/.test(text)) return ': it has a time of day';
  if (type === 'timestamp' && /^\d{4}-\d\d-\d\d[T ][\d:]+$/.test(text))
    return ": there is no such time in the project's time zone";
  return '. If it is, give the column a format';
}

function explainNumber(text: string, column: SourceColumn, problem: string): string {
  const { type, unit, leading_zeros: zeros } = column;
  const number = unit === undefined ? text : text.replace(unit, '').trim();
  if (zeros === false && /^[+-]?0\d/.test(number))
    return `${quoted(text)} has a leading zero, which a number would lose: make the column text, or give it \`leading_zeros: true\``;
  const sign = /[\p{Sc}%]/u.exec(number)?.[0];
  if (sign !== undefined) {
    return unit === undefined
      ? `${problem}: give the column \`unit: "${sign}"\``
      : `${quoted(text)} is not in the column's unit, ${unit}`;
  }
  if (unit === '%' && number === text) return `${quoted(text)} lacks the column's unit, %`;
  if (/^[(+-]?[1-9]\d{0,2}[.,]\d{3}[)-]?$/.test(number))
    return `${problem}, or could be two: set the source's decimal to "." or ","`;
  return /^[+-]?\d*[.,]?\d+$/.test(number)
    ? `${quoted(text)} does not fit ${type} exactly`
    : problem;
}
