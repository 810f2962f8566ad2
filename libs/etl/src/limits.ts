import { MwError } from '@mw/partitioned-store';

/** Far above real use, and low enough that a wrong file is refused quickly. */
export const LIMITS = {
  /** Characters in one row, line breaks inside quotes included. */
  rowLength: 8_000_000,
  columns: 2000,
} as const;

const WORDS: Record<keyof typeof LIMITS, string> = {
  rowLength: 'characters in a row (is a quote left open?)',
  columns: 'columns',
};

export function overLimit(limit: keyof typeof LIMITS, file: string, line?: number): MwError {
  const problem = `over the limit of ${LIMITS[limit].toLocaleString('en')} ${WORDS[limit]}`;
  return new MwError('OVER_LIMIT', problem, { file, line });
}
