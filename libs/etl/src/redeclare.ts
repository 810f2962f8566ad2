/** What a changed declaration means for the rows that are already stored. */
import { createHash } from 'node:crypto';
import {
  MwError,
  shapeText,
  type DataType,
  type Shape,
  type Snapshot,
} from '@mw/partitioned-store';
import { LINEAGE } from './declared.js';
import type { Entry, Ledger } from './ledger.js';
import type { Source } from './source.js';
import { declarableType, isTemporal } from './source-type.js';

/** Changes whenever a file could give other rows, which reloads the source. */
export function readingOf(source: Source, timezone: string, tables: readonly Shape[]): string {
  const { columns, partition, format, delimiter, encoding, header_row, decimal, nulls, sheet } =
    source;
  const declared = columns.map((c) => [
    c.name,
    c.type,
    c.required ?? false,
    c.aliases,
    c.sql,
    c.format,
    c.path,
  ]);
  const facts = [
    declared,
    partition,
    format,
    delimiter,
    encoding,
    header_row,
    decimal,
    nulls,
    sheet,
    timezone,
    ...tables.map(shapeText),
  ];
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 32);
}

/** For each column, what a stored value depends on. */
export function meaningsOf(source: Source, timezone: string): Record<string, string> {
  const zoned = source.columns.some(({ type }) => type.includes('timestamp'));
  return Object.fromEntries(
    source.columns.map(({ name, type, sql, path }) => {
      const zone =
        type.includes('timestamp') || (zoned && sql && isTemporal(type)) ? ` in ${timezone}` : '';
      return [name, `${type}${(sql ?? path) ? ` from ${sql ?? path ?? ''}` : ''}${zone}`];
    }),
  );
}

/** The columns of a table that no declaration named. */
export function undeclaredColumns(table: Snapshot, source: Source): [string, DataType][] {
  const declared = new Set([...source.columns, ...LINEAGE].map(({ name }) => name));
  return table.columns
    .filter(({ name }) => !declared.has(name))
    .map(({ name, type }) => [name, type]);
}

/** Rows whose files have gone can't be read again, so they must already fit the declaration. */
export function checkDepartedRows(
  { table, ledger }: { table: Snapshot; ledger: Ledger },
  source: Source,
  timezone: string,
  departed: readonly Entry[],
): void {
  const meanings = meaningsOf(source, timezone);
  const changes = table.columns.flatMap(({ name, type }) => {
    const stored = declarableType(type) ?? 'undeclared';
    const [was, now] = [ledger.meanings[name] ?? stored, meanings[name] ?? stored];
    return was === now ? [] : [`${name} was ${was} and would be ${now}`];
  });
  for (const { name, sql, path } of source.columns) {
    if ((sql ?? path) && !table.columns.some((column) => column.name === name))
      changes.push(`${name} is new`);
  }
  if (table.partitionBy[0] !== source.partition) changes.push('the partition column differs');
  if (changes.length === 0) return;

  const rows = departed.reduce((total, entry) => total + entry.rows, 0);
  const paths = [...new Set(departed.map(({ path }) => path))];
  const names =
    paths.slice(0, 3).join(', ') + (paths.length > 3 ? ` and ${paths.length - 3} more` : '');
  throw new MwError(
    'FILES_GONE',
    `the source must be read again (${changes.join('; ')}), but ${rows} rows are from files that have gone: ${names}`,
    { hint: 'Put the files back, undo the change, or give up their rows with mw forget.' },
  );
}
