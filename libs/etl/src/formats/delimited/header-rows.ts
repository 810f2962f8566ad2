/** What the first rows of a file or sheet look like: comments, titles, names or data. */
import { headerKey, strictKey } from '../../rows/header-names.js';

/** One of the first rows that has text. */
export interface Row {
  readonly delimiter: string;
  readonly cells: readonly string[];
  /** The cells that are not empty. */
  readonly filled: readonly string[];
  readonly firstLine: number;
  readonly lastLine: number;
  readonly afterGap: boolean;
}

/** A number, an amount, a date or a time. */
const isValue = (cell: string) => /^[-+(\p{Sc}.]*\d[\d\s.,:/TZ+-]*[%)\p{Sc}]?$/u.test(cell);
const isPeriod = (cell: string) =>
  /^(19|20)\d\d([-/]\d\d?){0,2}$|^\d\d?[/.]\d\d?[/.]\d+$/.test(cell);
const isEmpty = (cell: string) => /^(|-+|n\/?a|null|none|nan|\\N)$/i.test(cell);
const isMarked = ({ cells }: Row) => cells[0]?.startsWith('#') === true;

/** The share of the cells in a field that pass a test, or NaN if the field is empty. */
function share(rows: readonly Row[], field: number, test: (cell: string) => boolean): number {
  const cells = rows.map((row) => row.cells[field] ?? '').filter((cell) => !isEmpty(cell));
  return cells.filter(test).length / cells.length;
}

/** The plainest sign of a header: a word above a column of values. */
function namesValues({ cells }: Row, below: readonly Row[]): boolean {
  return cells.some(
    (cell, n) => !isEmpty(cell) && !isValue(cell) && share(below, n, isValue) > 0.5,
  );
}

/** Whether the row's only values are years or dates, above columns of something else. */
function namesPeriods({ cells }: Row, below: readonly Row[]): boolean {
  return cells.every(
    (cell, n) => !isValue(cell) || (isPeriod(cell) && !(share(below, n, isPeriod) > 0.5)),
  );
}

/** The number of cells that most rows have. */
export function usualWidth(rows: readonly Row[]): number {
  const unmarked = rows.filter((row) => !isMarked(row));
  const widths = (unmarked.length > 0 ? unmarked : rows).map((row) => row.cells.length);
  const count = (width: number) => widths.filter((each) => each === width).length;
  return [...new Set(widths)].reduce(
    (best, width) => (count(width) > count(best) ? width : best),
    widths[0] ?? 0,
  );
}

/** The rows after the comments at the top. A header or a row of data may start with `#` too. */
export function withoutComments(rows: readonly Row[]): readonly Row[] {
  const end = rows.findIndex((row) => !isMarked(row));
  const next = rows[end];
  if (end === 0 || !next) return rows;
  if (namesPeriods(next, []) && namesValues(next, rows.slice(end + 1))) return rows.slice(end);
  const width = usualWidth(rows);
  const isComment = ({ cells, filled }: Row) =>
    width === 1
      ? /^#+(\s|$)/.test(cells[0] ?? '') && !next.filled.some(isValue)
      : cells.length !== width || filled.length * 2 <= width;
  return rows.slice(rows.findLastIndex((row, n) => n < end && isComment(row)) + 1);
}

/**
 * The first row, unless it and any after it are plainly a preamble, followed by a full row of
 * names: much narrower than the table, set off by an empty row, or with gaps where the names have none.
 */
export function likelyHeader(all: readonly Row[]): Row | undefined {
  const rows = withoutComments(all);
  const width = usualWidth(rows);
  let widestAbove = 0;
  for (const [n, row] of rows.entries()) {
    const { filled, cells, afterGap } = row;
    const below = () => rows.slice(n + 1);
    const wider = filled.length > widestAbove;
    const standsOut = () =>
      filled.length >= 2 * widestAbove ||
      afterGap ||
      (filled.length === width && namesValues(row, below()) && onlyValues(below()));
    if (widestAbove > 0 && wider && cells.length === width && standsOut()) {
      const years = filled.filter(isValue).length > 1 && namesPeriods(row, below());
      if (years || !filled.some(isValue)) return row;
    }
    widestAbove = Math.max(widestAbove, filled.length);
  }
  return rows[0];
}

/** Whether some field has a value in every one of these rows. */
function onlyValues(rows: readonly Row[]): boolean {
  return rows[0]?.cells.some((_, n) => rows.every(({ cells }) => isValue(cells[n] ?? ''))) ?? false;
}

/** Whether the row that comes first is a header. With numbers for names, that can be open. */
export function kindOfRow(row: Row, below: readonly Row[]): 'names' | 'data' | 'open' {
  const isTime = (cell: string) => /\d:\d\d:\d\d/.test(cell);
  if (row.cells.some((cell, n) => isTime(cell) && share(below, n, isTime) !== 0)) return 'data';
  const values = [...row.cells.entries()].filter(([, cell]) => isValue(cell));
  if (values.length === 0 || namesValues(row, below)) return 'names';
  if (below.length === 0)
    return values.every(([, cell]) => cell.length === 4 && isPeriod(cell)) ? 'names' : 'open';
  if (namesPeriods(row, below) || values.every(([n]) => share(below, n, isValue) === 0))
    return 'names';
  const outline = (cell: string) => cell.replace(/[\d,\s]+/g, '9').replace(/^-/, '');
  const alike = values.every(
    ([n, cell]) => share(below, n, (other) => outline(other) === outline(cell)) !== 0,
  );
  const counts = values.every(([n, cell], k) => {
    const [field = n - 1, before = '-1'] = values[k - 1] ?? [];
    return /^\d+$/.test(cell) && n === field + 1 && Number(cell) > Number(before);
  });
  return alike && !(counts && values.length > 1) ? 'data' : 'open';
}

const repeats = ({ filled }: Row) => new Set(filled.map(strictKey)).size < filled.length;

/** The row at `at` and the next as one header. A name in the upper row covers the empty cells after it. */
export function joinRows(rows: readonly Row[], at: number): Row | undefined {
  const upper = rows[at];
  const lower = rows[at + 1];
  if (!upper || !lower || lower.afterGap || isMarked(upper) || lower.filled.some(isValue))
    return undefined;
  let group = '';
  const cells = lower.cells.map((name, n) => {
    const own = upper.cells[n] ?? '';
    if (name === '') group = '';
    else if (own !== '') group = own;
    return name === '' || headerKey(name) === headerKey(own) ? own : `${group} ${name}`.trim();
  });
  const joined = { ...upper, cells, filled: cells.filter(Boolean), lastLine: lower.lastLine };
  return repeats(joined) ? undefined : joined;
}

/**
 * Whether the row at `at` names groups of the columns in the next, and one of the two is not
 * enough: `Online,,Store,` above `Orders,Revenue,Orders,Revenue`.
 */
export function namesGroups(rows: readonly Row[], at: number): boolean {
  const upper = rows[at];
  const lower = rows[at + 1];
  if (!upper || !lower || lower.filled.length < 2 || lower.filled.some(isValue)) return false;
  const isTitle = upper.filled.length === 1 && upper.cells[0] !== '';
  const lacking = repeats(lower) || lower.cells.some((cell, n) => cell === '' && upper.cells[n]);
  const groups = repeats(upper) || (upper.filled.length < lower.cells.length && lacking);
  return groups && !isTitle && namesValues(lower, rows.slice(at + 2));
}
