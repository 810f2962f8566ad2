/** The limits on a source's files. */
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
  /** A compressed file may unpack to this much, or to `unpackedRatio` times its size if that is more. */
  unpackedBytes: 250_000_000,
  unpackedRatio: 200,
  zipEntries: 100_000,
} as const;

const WORDS: Record<keyof typeof LIMITS, string> = {
  rowLength: 'characters in a row (is a quote or bracket left open?)',
  columns: 'columns',
  depth: 'levels of nesting',
  workbookBytes: 'bytes in an unpacked workbook. Save it as CSV',
  unpackedBytes: 'unpacked bytes',
  unpackedRatio: 'times its size when unpacked. If it is real data, unpack it first',
  zipEntries: 'files in an archive',
};

/** The error for a file that is over a limit. */
export function overLimit(limit: keyof typeof LIMITS, file: string, line?: number): MwError {
  const problem = `over the limit of ${LIMITS[limit].toLocaleString('en')} ${WORDS[limit]}`;
  return new MwError('OVER_LIMIT', problem, { file, line });
}

/** Refuses data that has grown from `packed` bytes to more than real data does. */
export function checkUnpackedSize(unpacked: number, packed: number, file: string): void {
  if (unpacked > Math.max(LIMITS.unpackedBytes, packed * LIMITS.unpackedRatio))
    throw overLimit('unpackedRatio', file);
}
