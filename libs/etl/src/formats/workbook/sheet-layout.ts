/** Finds a sheet's header, by the rules of delimited text and by its merged cells. */
import type { FileRef } from '../../files/read.js';
import { LIMITS, overLimit } from '../../limits.js';
import { headerKey } from '../../rows/header-names.js';
import type { Source } from '../../source/declaration.js';
import type { Header } from '../delimited/choose-header.js';
import { layoutOfSheet } from '../delimited/layout.js';
import { groupedHeaderAt } from './merged-cells.js';
import type { Grid, Sheet } from './sheet.js';

/** More rows than a header is looked for in. */
const HEAD_ROWS = 100;

/** A row with a text for each column. */
export function denseRow(row: Grid[number], width: number): string[] {
  const cells = new Array<string>(width);
  for (let column = 0; column < width; column++) cells[column] = row?.[column] ?? '';
  return cells;
}

/** How many declared columns a row names. */
export function countKnown(row: Readonly<Grid[number]>, known: ReadonlySet<string>): number {
  return (row ?? []).filter((cell) => cell !== undefined && known.has(headerKey(cell))).length;
}

/** The header of a sheet and its line, or undefined if it has none. */
export function findLayout(
  file: FileRef,
  sheet: Sheet,
  source: Source,
  known: ReadonlySet<string>,
): Header | undefined {
  const { rows } = sheet;
  const width = rows.reduce((widest, row) => Math.max(widest, row?.length ?? 0), 0);
  if (width > LIMITS.columns) throw overLimit('columns', file.path);
  const fixed = source.header_row;
  const first = fixed === undefined ? rows.findIndex(Boolean) : fixed - 1;
  const blank = denseRow([], width);
  const head = Array.from(rows.slice(0, first + HEAD_ROWS), (row, n) =>
    row && n >= first ? denseRow(row, width) : blank,
  );

  const tops = source.header === false ? 0 : fixed === undefined ? HEAD_ROWS / 2 : 1;
  for (let top = first; top < first + tops; top++) {
    const grouped = groupedHeaderAt(sheet, top, width);
    if (!grouped) continue;
    const { bottom, names } = grouped;
    // Columns may be declared under the labels of one of its rows.
    const matches = countKnown(names, known);
    if (rows.slice(top, bottom + 1).some((row) => countKnown(row, known) > matches)) break;
    const joined = head.map((row, n) =>
      n === bottom ? names : n >= top && n < bottom ? blank : row,
    );
    const layout = layoutOfSheet(
      file,
      joined,
      { ...source, header_row: fixed && bottom + 1 },
      known,
    );
    if (layout?.headerLine === bottom + 1) return layout;
  }
  return layoutOfSheet(file, head, source, known);
}
