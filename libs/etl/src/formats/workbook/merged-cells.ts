/** What merged cells mean for a table: a header of several rows, and labels that span rows. */
import type { Grid, Merge, Sheet } from './sheet.js';

/** A header in which labels stand over groups of columns. Its rows are counted from 0. */
export interface GroupedHeader {
  readonly top: number;
  readonly bottom: number;
  /** For each column, its labels from the top down: `Online Orders`. */
  readonly names: readonly string[];
}

const MAX_HEADER_ROWS = 5;

/** A number, date or time. */
const isValue = (cell: string | undefined) => cell !== undefined && /^-?\d[-\d.: e+]*$/.test(cell);

const filledColumns = (rows: Grid, row: number) => Object.keys(rows[row] ?? []).map(Number);

/** The header of several rows that starts at the row `top`, if one does. */
export function groupedHeaderAt(
  { rows, merges: all }: Sheet,
  top: number,
  width: number,
): GroupedHeader | undefined {
  const merges = all.filter((merge) => merge.top >= top && merge.top < top + MAX_HEADER_ROWS);
  let bottom = top;
  while (bottom + 1 < top + MAX_HEADER_ROWS && hasGroups(rows, merges, bottom)) bottom++;
  if (bottom === top) return undefined;

  const names = Array.from({ length: width }, (_, column) => {
    const labels = rows.slice(top, bottom + 1).map((cells, n) => {
      const merge = merges.find((each) => each.top === top + n && spans(each, column));
      return cells?.[merge?.left ?? column];
    });
    return labels.filter((label) => label !== undefined).join(' ');
  });
  return { top, bottom, names };
}

const spans = ({ left, right }: Merge, column: number) => left <= column && column <= right;

/** Whether a row has labels over groups of columns, which the next row names one by one. */
function hasGroups(rows: Grid, merges: readonly Merge[], row: number): boolean {
  const above = filledColumns(rows, row);
  const below = filledColumns(rows, row + 1);
  const groups = merges.filter(
    (merge) =>
      merge.top === row &&
      merge.bottom === row &&
      above.includes(merge.left) &&
      below.filter((column) => spans(merge, column)).length > 1,
  );
  if (groups.length === 0) return false;
  // Another label spans both rows, so they are one header, even if the lower has years in it.
  if (merges.some((merge) => merge.top <= row && merge.bottom > row)) return true;

  const isTitle = above.length === 1 && (above[0] ?? 0) <= (below[0] ?? 0);
  if (isTitle || below.some((column) => isValue(rows[row + 1]?.[column]))) return false;
  // The next row may still be data, unless it has values under it or names a column by itself.
  return below.some(
    (column) =>
      rows.slice(row + 2, row + 2 + MAX_HEADER_ROWS).some((cells) => isValue(cells?.[column])) ||
      (!above.includes(column) && !groups.some((merge) => spans(merge, column))),
  );
}

/**
 * Gives a label that spans rows of data to each of them. An amount stays in its first row, so that
 * a sum counts it once.
 */
export function fillMergedRows({ rows, merges }: Sheet, firstRow: number): void {
  for (const { top, left, bottom } of merges) {
    const label = rows[top]?.[left];
    if (top < firstRow || label === undefined) continue;
    if (!/^0\d/.test(label) && Number.isFinite(Number(label))) continue;
    for (let row = top + 1; row <= bottom && row < rows.length; row++) {
      const cells = rows[row];
      if (cells?.[left] !== undefined) break;
      if (cells) cells[left] = label;
    }
  }
}
