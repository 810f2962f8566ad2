import { displayJson } from '@mw/partitioned-store/text';
import type { Row } from '@mw/project';
import Table from 'cli-table3';
import { visible } from './terminal.js';

const MAX_CELL = 200;
const NUMBER = /^-?[\d,]+(\.\d+)?(e[+-]\d+)?( [kMGT]?B)?$/;

/** Rows under a header, with numbers to the right. */
export function grid(
  head: readonly string[],
  rows: readonly (readonly (string | null)[])[],
): string {
  const shown = (cell: string | null) => {
    const text = visible(cell ?? 'NULL').replaceAll('\n', '\\n');
    return text.length > MAX_CELL ? `${text.slice(0, MAX_CELL)}…` : text;
  };
  const numeric = (column: number) =>
    rows.length > 0 && rows.every((row) => !row[column] || NUMBER.test(row[column]));
  const table = new Table({
    head: head.map(shown),
    colAligns: head.map((_, column) => (numeric(column) ? 'right' : 'left')),
    style: { head: [], border: [], compact: true },
  });
  table.push(...rows.map((row) => row.map(shown)));
  return table.toString();
}

/** A few sample rows. */
export function rowGrid(rows: readonly Row[]): string {
  const text = (value: Row[string]) => {
    if (typeof value !== 'object') return String(value);
    return value && displayJson(value);
  };
  return grid(
    Object.keys(rows[0] ?? {}),
    rows.map((row) => Object.values(row).map(text)),
  );
}
