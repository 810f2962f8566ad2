/** What a changed declaration means for the rows that are already stored. */
import { createHash } from 'node:crypto';
import type { Column, FileSet, Shape } from '@mw/partitioned-store';
import { shapeText } from '@mw/partitioned-store/internal';
import type { Ledger } from '../table/ledger.js';
import { isTemporal } from './column-type.js';
import { FILE_VERSION, LINEAGE } from './columns.js';
import { readingKeys, type Source } from './declaration.js';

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
    ...readingKeys(source),
  ];
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 32);
}

/** What a declaration says that has no bearing on the rows. */
const NOT_OF_ROWS = ['description', 'fresh_within', 'endpoint', 'region', 'anonymous'];

/** Changes whenever a source is declared so that its tables could differ. No file is opened for it. */
export function declarationOf(source: Source, timezone: string): string {
  const inOrder = (key: string, value: unknown) => {
    if (NOT_OF_ROWS.includes(key) || key === 'shownSql') return undefined;
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
    return isObject
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  };
  const text = JSON.stringify([source, timezone], inOrder);
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** Gives each column whose `sql` holds a secret the text that its rejects may quote. */
export function withShownSql(source: Source, conceal = (text: string) => text): Source {
  const columns = source.columns.map((column) => {
    const shownSql = column.sql && conceal(column.sql);
    return shownSql === column.sql ? column : { ...column, shownSql };
  });
  return { ...source, columns };
}

/** For each column, what a stored value depends on. */
export function meaningsOf(
  source: Source,
  timezone: string,
  conceal = (text: string) => text,
): Record<string, string> {
  // What is concealed must still show a change, and whether the column reads the file.
  const stored = (name: string, origin: string) => {
    if (conceal(origin) === origin) return origin;
    const digest = createHash('sha256').update(origin).digest('hex').slice(0, 32);
    return `${conceal(origin)} (${digest}${isDerived(name, origin) ? '' : `, ${name}`})`;
  };
  const zoned = source.columns.some(({ type }) => type.includes('timestamp'));
  return Object.fromEntries(
    source.columns.map(({ name, type, sql, path }) => {
      const zone =
        type.includes('timestamp') || (zoned && sql && isTemporal(type)) ? ` in ${timezone}` : '';
      return [
        name,
        `${type}${(sql ?? path) ? ` from ${stored(name, sql ?? path ?? '')}` : ''}${zone}`,
      ];
    }),
  );
}

/** One of a table's own columns, with what its values meant when they were stored. */
export interface StoredColumn extends Column {
  /** Its type in the declaration of that time. An undeclared column has none. */
  readonly declaredAs?: string;
  /** The `sql` or `path` that gave its values. */
  readonly origin?: string;
  /** The time zone that its values depend on. */
  readonly zone?: string;
  /** Its values came from other columns alone, so it holds nothing of its own. */
  readonly derived: boolean;
}

const MEANING = /^(.*?)(?: from (.*?))?(?: in ([\w/+-]+))?$/s;

/** A table's columns, without `_file`, `_row` and `_file_version`. */
export function storedColumnsOf(table: FileSet, ledger: Ledger | undefined): StoredColumn[] {
  const lineage = new Set([...LINEAGE, FILE_VERSION].map(({ name }) => name));
  const meanings = new Map(Object.entries(ledger?.meanings ?? {}));
  return table.columns
    .filter(({ name }) => !lineage.has(name))
    .map((column) => {
      const meaning = meanings.get(column.name);
      if (meaning === undefined) return { ...column, derived: false };
      const [, declaredAs, origin, zone] = MEANING.exec(meaning) ?? [];
      return { ...column, declaredAs, origin, zone, derived: isDerived(column.name, origin) };
    });
}

/** A `path` reads the file, and so does `sql` that names its own column. In doubt, it is either. */
function isDerived(name: string, origin: string | undefined): boolean {
  if (origin === undefined || /^(?:[\p{L}\p{N}_$.@[\]-]|"[^"]*")+$/u.test(origin)) return false;
  const words = (text: string) => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}_]+/gu, ' ')} `;
  return !words(origin).includes(words(name));
}
