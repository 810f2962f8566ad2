import type { Value } from '@mw/partitioned-store/duckdb';
import { displayJson } from '@mw/partitioned-store/text';
import type { RowDifference } from '../difference.js';

function cell(value: Value | undefined): string {
  if (value === null || value === undefined) return 'NULL';
  if (typeof value !== 'object' && /^(?!NULL$)\S(.*\S)?$/.test(String(value))) return String(value);
  return displayJson(value);
}

/** The rows that only one side has, aligned under their columns. */
export function differenceText(
  columns: readonly string[],
  { missing, unexpected }: RowDifference,
): string {
  const sides = [
    ['expected', missing],
    ['got', unexpected],
  ] as const;
  const grid = [
    ['', ...columns],
    ...sides.flatMap(([side, { rows }]) =>
      rows.map((row) => [side, ...columns.map((name) => cell(row[name]))]),
    ),
  ];
  const width = (n: number) => Math.max(...grid.map((line) => line[n]?.length ?? 0));
  return [
    ...grid.map((line) =>
      line
        .map((text, n) => text.padEnd(width(n)))
        .join('  ')
        .trimEnd(),
    ),
    ...sides.flatMap(([side, { count, rows }]) =>
      count > rows.length ? `${side} ${count - rows.length} more` : [],
    ),
  ].join('\n');
}
