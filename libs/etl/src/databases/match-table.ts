/** Matches a declaration with the table as its database has it now. */
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import { headerKey } from '../rows/header-names.js';
import { isNested } from '../source/column-type.js';
import type { DatabaseColumn, DatabaseSource } from './declaration.js';
import { nameParts, type Reader, type RemoteColumn, type RemoteTable } from './reader.js';

/** A declared column, and the database's column that feeds it. */
interface MatchedColumn extends DatabaseColumn {
  readonly remote: RemoteColumn;
  readonly isKey: boolean;
}

/** What to read for a source. */
export interface MatchedTable {
  readonly source: DatabaseSource;
  readonly remote: RemoteTable;
  /** The declared columns, less the derived ones. */
  readonly columns: readonly MatchedColumn[];
  readonly key: readonly string[];
  /** The database never lets the key repeat. */
  readonly isUnique: boolean;
  /** The names of the database's columns that are not read. */
  readonly undeclared: readonly string[];
}

/** Describes the table `from`, or throws if there is none. */
export async function findTable(reader: Reader, from: string): Promise<RemoteTable> {
  const table = await reader.describe(nameParts(from) ?? [from]);
  if (table) return table;
  throw new MwError('UNKNOWN_TABLE', `the database has no table or view ${from}`, {
    hint: 'Write it as name or schema.name, in the case that the database has.',
  });
}

/** A name matches in another case or spelling, unless that would fit several columns. */
export function findColumn({ columns }: RemoteTable, name: string): RemoteColumn | undefined {
  const alike = columns.filter((column) => headerKey(column.name) === headerKey(name));
  return alike.length === 1 ? alike[0] : alike.find((column) => column.name === name);
}

/** Throws if a declared column or the key can't be read. */
export async function matchTable(reader: Reader, source: DatabaseSource): Promise<MatchedTable> {
  const remote = await findTable(reader, source.from);
  const columns = source.columns
    .filter(({ sql }) => sql === undefined)
    .map((column) => {
      const found = remoteColumn(source, remote, column);
      const isKey = source.key?.includes(column.name) ?? remote.primaryKey.includes(found.name);
      return { ...column, remote: found, isKey };
    });
  const keyNames = columns.filter(({ isKey }) => isKey).map((column) => column.remote.name);
  if (!source.key) checkPrimaryKey(source, remote, keyNames);
  const read = new Set(columns.map((column) => column.remote));
  return {
    source,
    remote,
    columns,
    key: source.key ?? columns.filter(({ isKey }) => isKey).map(({ name }) => name),
    isUnique: remote.uniqueKeys.some((unique) => unique.every((name) => keyNames.includes(name))),
    undeclared: remote.columns.filter((column) => !read.has(column)).map(({ name }) => name),
  };
}

function remoteColumn({ from }: DatabaseSource, table: RemoteTable, column: DatabaseColumn) {
  const { name, header, type } = column;
  const found =
    header === undefined
      ? findColumn(table, name)
      : table.columns.find((each) => each.name === header);
  if (!found) {
    const known = table.columns.map((each) => each.name);
    const advice = 'Remove it from the source, or set its `header` if it was renamed.';
    throw new MwError('MISSING_COLUMN', `${from} has no column ${header ?? name}`, {
      hint: `${didYouMean(header ?? name, known) ?? ''} ${advice}`.trim(),
    });
  }
  const isList = found.types.some((each) => each !== 'bytes' && isNested(each));
  if (type !== 'bytes' && isNested(type) && !isList) {
    throw new MwError('BAD_SOURCE', `${name} is declared as ${type}, and is not an array`, {
      hint: `Declare it as ${found.types[0] ?? 'text'}.`,
    });
  }
  return found;
}

function checkPrimaryKey({ from }: DatabaseSource, table: RemoteTable, read: readonly string[]) {
  if (table.primaryKey.length === 0) throw noKey(from);
  const lacking = table.primaryKey.filter((name) => !read.includes(name));
  if (lacking.length === 0) return;
  const problem = `the primary key of ${from} has ${lacking.join(', ')}, which is not declared`;
  throw new MwError('BAD_SOURCE', problem, { hint: 'Declare it, or give the source a `key`.' });
}

/** The error for a table whose rows can't be told apart. */
export const noKey = (from: string): MwError =>
  new MwError('BAD_SOURCE', `${from} has no primary key`, {
    hint: 'Name the columns that tell its rows apart, with `key` in mw.yaml or with mw add --key.',
  });
