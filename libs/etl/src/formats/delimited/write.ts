/** Writes CSV that reads back as the same values. */
import Papa from 'papaparse';

/** Starts of text that a spreadsheet would run. A plain number is not one. */
const FORMULA = /^(?![+-]\d+(\.\d+)?$)(\s*[=+\-@]|[\t\r])/;

/** Text that a spreadsheet will show and never run: a formula gets a leading apostrophe. */
export function escapeFormula(text: string): string {
  return FORMULA.test(text) ? `'${text}` : text;
}

/** Rows as CSV lines. NULL is an empty cell, and empty text is `""`. */
export function csvLines(rows: readonly (readonly (string | null)[])[]): string {
  if (rows.length === 0) return '';
  return `${Papa.unparse([...rows], { newline: '\n', quotes: (cell) => cell === '' })}\n`;
}
