/** A diff in words and cells, for the terminal and for Markdown. */
import { isDeepStrictEqual } from 'node:util';
import type { Row, Value } from '@mw/partitioned-store/duckdb';
import { counted, countText, displayJson } from '@mw/partitioned-store/text';
import type { ColumnDiff, Diff, DiffSide, SumChange, TableDiff } from './result.js';

/** Marks text that comes from a user's code or data. */
type Quote = (text: string) => string;

const MOST_NAMED = 20;

/** A header, and rows of cells under it. */
export interface Grid {
  readonly head: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

/** Such as `2 tables differ between release 3 and release 5.` */
export function diffHeadline({ tables, before, after }: Diff, quote: Quote): string {
  const nameOf = (side: DiffSide) =>
    'branch' in side ? `the branch ${quote(side.branch)}` : `release ${side.release}`;
  const count = tables.length === 0 ? 'No table' : counted(tables.length, 'table');
  const verb = tables.length > 1 ? 'differ' : 'differs';
  return `${count} ${verb} between ${nameOf(before)} and ${nameOf(after)}.`;
}

/** What a reader must know so as not to misread the diff. */
export function diffWarnings({ after, held }: Diff, quote: Quote): string[] {
  const warnings = [];
  if ('branch' in after && after.behind) {
    warnings.push(
      'The branch is behind the newest release, so this also shows what was published since, in reverse. Build it again.',
    );
  }
  if (held.length > 0) {
    const others = held.length > MOST_NAMED ? ` and ${held.length - MOST_NAMED} more` : '';
    const names = held.slice(0, MOST_NAMED).map(quote).join(', ') + others;
    warnings.push(`A failure holds back changes that this diff can't show: ${names}.`);
  }
  return warnings;
}

/** One row for each table. */
export function summaryGrid(tables: readonly TableDiff[], quote: Quote): Grid {
  const list = (names: readonly string[]) => names.map(quote).join(', ');
  const noteOn = ({ status, key, partitionBy, added, removed, changed }: TableDiff) => {
    if (status !== 'changed') return status === 'added' ? 'new table' : 'table removed';
    const matched = `matched by ${key ? list(key) : 'whole rows'}`;
    const notes = added + removed + changed > 0 ? [matched] : ['same rows'];
    if (partitionBy) {
      const { after } = partitionBy;
      notes.push(after.length > 0 ? `now partitioned by ${list(after)}` : 'no longer partitioned');
    }
    return notes.join('; ');
  };
  return {
    head: ['table', 'rows before', 'rows after', 'added', 'removed', 'changed', ''],
    rows: tables.map((table) => {
      const { name, rows, added, removed, changed } = table;
      const counts = [rows.before, rows.after, added, removed, changed];
      return [quote(name), ...counts.map(countText), noteOn(table)];
    }),
  };
}

function sumText({ change, before, after }: SumChange): string {
  const signed = change.startsWith('-') ? change : `+${change}`;
  return before === undefined ? signed : `${signed} (${before} → ${after ?? ''})`;
}

/** One row for each column that differs. */
export function columnGrid(columns: readonly ColumnDiff[], quote: Quote): Grid {
  const typeOf = ({ status, type, previousType }: ColumnDiff) => {
    if (status !== 'changed') return `${quote(type)}, ${status}`;
    return previousType === undefined ? quote(type) : `${quote(previousType)} → ${quote(type)}`;
  };
  return {
    head: ['column', 'type', 'rows changed', 'sum'],
    rows: columns.map((column) => [
      [column.previousName ?? [], column.name].flat().map(quote).join(' → '),
      typeOf(column),
      column.changed > 0 ? countText(column.changed) : '',
      column.sum ? sumText(column.sum) : '',
    ]),
  };
}

function valueText(value: Value): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return typeof value === 'object' ? displayJson(value) : String(value);
}

/**
 * The example rows, each marked `+`, `-` or `~`. A changed value is shown as `old → new`.
 * @param most The number of columns to show. The key comes first, and then those that differ.
 */
export function exampleGrid(
  { examples, key, columns }: TableDiff,
  quote: Quote,
  most: number,
): Grid {
  const { added, removed, changed } = examples;
  const all = [...added, ...changed.flatMap(({ before, after }) => [after, before]), ...removed];
  const earlierName = (name: string) =>
    columns.find((column) => column.name === name)?.previousName ?? name;
  const present = [...new Set(all.flatMap(Object.keys))].map(
    (name) => columns.find(({ previousName }) => previousName === name)?.name ?? name,
  );
  const telling = columns.filter((column) => column.changed > 0 || column.status !== 'changed');
  const ranked = [...(key ?? []), ...telling.map(({ name }) => name), ...present];
  const shown = new Set([...new Set(ranked)].filter((n) => present.includes(n)).slice(0, most));
  const names = [...new Set(present)].filter((name) => shown.has(name));

  const cell = (row: Row, name: string) => {
    const value = Object.hasOwn(row, name) ? row[name] : undefined;
    return value === undefined ? '' : value === null ? 'NULL' : quote(valueText(value));
  };
  const changedCell = (before: Row, after: Row, name: string) => {
    const old = cell(before, earlierName(name));
    const now = cell(after, name);
    const isOneSided = columns.some((each) => each.name === name && each.status !== 'changed');
    // Two long values may be cut to the same text.
    const isSame = isDeepStrictEqual(before[earlierName(name)], after[name]);
    return isSame || isOneSided ? now || old : `${old} → ${now}`;
  };
  return {
    head: ['', ...names.map(quote)],
    rows: [
      ...changed.map(({ before, after }) => [
        '~',
        ...names.map((name) => changedCell(before, after, name)),
      ]),
      ...added.map((row) => ['+', ...names.map((name) => cell(row, name))]),
      ...removed.map((row) => ['-', ...names.map((name) => cell(row, earlierName(name)))]),
    ],
  };
}
