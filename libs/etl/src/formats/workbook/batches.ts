/** Excel workbooks. A sheet's cells become the texts that a CSV of it would have, with nothing lost. */
import { buffer } from 'node:stream/consumers';
import { MwError } from '@mw/partitioned-store';
import type { InspectedFile } from '../../files/inspect.js';
import { readBytes } from '../../files/read.js';
import { LIMITS, overLimit } from '../../limits.js';
import { fieldNames, knownHeaders } from '../../rows/match-header.js';
import type { Batch, ReadContext, TextRecord } from '../batch.js';
import { withNestedCells } from '../json/nested.js';
import { chooseSheet } from './choose-sheet.js';
import { fillMergedRows } from './merged-cells.js';
import { denseRow, findLayout } from './sheet-layout.js';
import type { Grid, Sheet } from './sheet.js';

const ROWS_AT_ONCE = 1000;

/** A batch for each workbook that has a table. */
export async function* workbookBatches(
  files: readonly InspectedFile[],
  { source, columns }: ReadContext,
): AsyncGenerator<Batch> {
  const known = knownHeaders(columns);
  for (const file of files) {
    const sheet = await readDataSheet(file, source.sheet, known);
    if (!sheet) continue;
    if (sheet.uncomputed) {
      throw new MwError(
        'BAD_FILE',
        `a formula has no saved value, in column ${columnLetters(sheet.uncomputed.column)}`,
        {
          file: file.path,
          line: sheet.uncomputed.row + 1,
          hint: 'Open the workbook in a spreadsheet program, have it calculate, and save it again.',
        },
      );
    }
    const layout = findLayout(file, sheet, source, known);
    if (!layout) continue;
    const { header, headerLine, settings } = layout;
    fillMergedRows(sheet, headerLine);
    yield {
      files: [file],
      header: fieldNames(header, { source, columns }),
      headerLine,
      settings,
      nativeNumbers: true,
      records: (_, types) =>
        withNestedCells(recordsOf(sheet.rows, headerLine, header.length, file.path), types),
    };
  }
}

async function readDataSheet(
  file: InspectedFile,
  wanted: string | undefined,
  known: ReadonlySet<string>,
): Promise<Sheet | undefined> {
  if (file.size > LIMITS.workbookBytes) throw overLimit('workbookBytes', file.path);
  // Most builds read no workbook, and need not load the libraries for one.
  const { listSheets } = await import('./parts.js');
  const bytes = await buffer(readBytes(file));
  try {
    return chooseSheet(file.path, listSheets(bytes, file.path), wanted, known);
  } catch (cause) {
    if (cause instanceof MwError) throw cause;
    const problem = `this is not a whole .xlsx workbook (${(cause as Error).message})`;
    throw new MwError('BAD_FILE', problem, { file: file.path, cause });
  }
}

/** A column as a spreadsheet names it: A for 0, AA for 26. */
function columnLetters(column: number): string {
  const last = String.fromCharCode(65 + (column % 26));
  return column < 26 ? last : columnLetters(Math.floor(column / 26) - 1) + last;
}

function* recordsOf(rows: Grid, first: number, width: number, file: string) {
  for (let start = first; start < rows.length; start += ROWS_AT_ONCE) {
    yield rows.slice(start, start + ROWS_AT_ONCE).flatMap((row, n): TextRecord | [] => {
      if (!row) return [];
      const line = start + n + 1;
      const cells = denseRow(row, width);
      const length = cells.reduce((total, cell) => total + cell.length, 0);
      if (length > LIMITS.rowLength) throw overLimit('rowLength', file, line);
      return { line, raw: cells.join('\t'), cells };
    });
  }
}
