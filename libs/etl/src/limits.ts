import { MwError } from '@mw/partitioned-store';

/** Far above real use, and low enough that a wrong file is refused quickly. */
export const LIMITS = {
  /** Characters in one row or JSON record, line breaks included. */
  rowLength: 8_000_000,
  columns: 2000,
  /** Levels of lists and objects. */
  depth: 32,
  /** Unpacked. A workbook is read whole into memory. */
  workbookBytes: 250_000_000,
} as const;

const WORDS: Record<keyof typeof LIMITS, string> = {
  rowLength: 'characters in a row (is a quote or bracket left open?)',
  columns: 'columns',
  depth: 'levels of nesting',
  workbookBytes: 'bytes in an unpacked workbook. Save it as CSV',
};

export function overLimit(limit: keyof typeof LIMITS, file: string, line?: number): MwError {
  const problem = `over the limit of ${LIMITS[limit].toLocaleString('en')} ${WORDS[limit]}`;
  return new MwError('OVER_LIMIT', problem, { file, line });
}
