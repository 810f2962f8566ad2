/** A diff, for the terminal. */
import type { Diff, TableDiff } from '@mw/project';
import {
  columnGrid,
  describeKeys,
  diffHeadline,
  diffWarnings,
  exampleGrid,
  summaryGrid,
  type Grid,
} from '@mw/project/internal';
import { grid } from './grid.js';
import { indent, paint, visible } from './terminal.js';

const EXAMPLE_COLUMNS = 10;
const LONGEST_TEXT = 60;

const plain = (text: string) =>
  text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
const drawn = ({ head, rows }: Grid) => (rows.length > 0 ? [grid(head, rows)] : []);

function detailsOf(table: TableDiff): string[] {
  const { name, status, columns, partitions } = table;
  const where = partitions ? `, in ${visible(describeKeys(partitions))}` : '';
  const grids = [
    ...drawn(columnGrid(status === 'removed' ? [] : columns, plain)),
    ...drawn(exampleGrid(table, plain, EXAMPLE_COLUMNS)),
  ];
  return grids.length > 0 || where ? ['', name + where, ...grids.map((each) => indent(each))] : [];
}

/** A summary of all tables, the columns and example rows of each, and then what is broken or held. */
export function diffText(diff: Diff): string {
  const { tables, brokenQueries } = diff;
  const lines = [
    visible(diffHeadline(diff, plain)),
    ...drawn(summaryGrid(tables, (text) => text)),
    ...tables.flatMap(detailsOf),
  ];
  for (const { name, error } of brokenQueries) {
    const head = `${paint('red', 'broken:')} the saved query ${visible(name)} no longer binds`;
    lines.push('', head, indent(visible(error.message)));
  }
  for (const warning of diffWarnings(diff, plain)) lines.push('', warning);
  return lines.join('\n');
}
