/** A database source's declaration: what people write, and the checked form. */
import { createHash } from 'node:crypto';
import { MwError, type DataType, type Shape } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import * as z from 'zod/mini';
import { parseType, partsOf, storedType, type SourceType } from '../source/column-type.js';
import {
  allowsRejects,
  isLimit,
  joinDecimal,
  type ColumnDeclaration,
} from '../source/declaration.js';

/** The type of a column that is read from a database. */
export type DatabaseType = SourceType | 'bytes';

/** A column of a database source. `header` is its name in the database, if that differs. */
export interface DatabaseColumnDeclaration extends Pick<
  ColumnDeclaration,
  'required' | 'header' | 'sql' | 'repeated_time' | 'description'
> {
  /** `text`, `integer`, `decimal(p,s)`, `double`, `boolean`, `date`, `timestamp`, `json`, `bytes` or `T[]`. */
  readonly type: string;
  /** For a timestamp with no zone of its own: `true` if it is in UTC, not in the project's zone. */
  readonly utc?: boolean;
}

/** Which table of a database makes a source. The keys are those of mw.yaml. */
export interface DatabaseDeclaration {
  /** A `postgres://` or `mysql://` URL, or the path of a SQLite file. */
  readonly database: string;
  /** A table or view, as `name` or `schema.name`. */
  readonly from: string;
  /** The default is its primary key. */
  readonly key?: string | readonly string[];
  /** Also keep each version of each row, with `valid_from` and `valid_to`. */
  readonly history?: boolean;
  /** With `replication`, for PostgreSQL, only the changes are read. The default is `snapshot`. */
  readonly sync?: 'snapshot' | 'replication';
  readonly columns: Readonly<Record<string, string | DatabaseColumnDeclaration>>;
  readonly partition?: string;
  /** A count, or a share of the table's rows such as `1%`. The default is 0. */
  readonly max_rejects?: number | string;
  /** With `replace`, a snapshot may remove over half of the rows. */
  readonly on_change?: 'replace';
  readonly description?: string;
}

/** A checked column. */
export interface DatabaseColumn extends Omit<DatabaseColumnDeclaration, 'type'> {
  readonly name: string;
  readonly type: DatabaseType;
}

/** A checked declaration, with its short forms written out. */
export interface DatabaseSource extends Omit<DatabaseDeclaration, 'key' | 'columns'> {
  readonly key?: readonly string[];
  readonly columns: readonly DatabaseColumn[];
}

function parseDatabaseType(text: string): DatabaseType | undefined {
  if (text.toLowerCase() === 'bytes') return 'bytes';
  const type = parseType(text);
  const parts = type && partsOf(type);
  return parts && 'scalar' in ('item' in parts ? partsOf(parts.item) : parts) ? type : undefined;
}

const TYPES = 'text, integer, decimal(p,s), double, boolean, date, timestamp, json, bytes or T[]';
const text = z.string().check(z.minLength(1, 'must not be empty'));

const columnSchema = z.pipe(
  z.transform((value) => (typeof value === 'string' ? { type: value } : joinDecimal(value))),
  z.strictObject({
    type: z.string().check(z.refine(parseDatabaseType, `must be ${TYPES}`)),
    required: z.optional(z.boolean()),
    header: z.optional(z.pipe(z.union([text, z.number()]), z.transform(String))),
    sql: z.optional(text),
    utc: z.optional(z.boolean()),
    repeated_time: z.optional(z.enum(['earlier', 'later'])),
    description: z.optional(z.string()),
  }),
);

/** Checks a {@link DatabaseDeclaration}. */
export const databaseSchema: z.ZodMiniType<DatabaseDeclaration> = z
  .strictObject({
    database: text,
    from: text,
    key: z.optional(
      z.union([text, z.array(text).check(z.minLength(1))], 'must be a list of columns'),
    ),
    history: z.optional(z.boolean()),
    sync: z.optional(z.enum(['snapshot', 'replication'])),
    columns: z.record(text, columnSchema),
    partition: z.optional(text),
    max_rejects: z.optional(
      z.custom<number | string>(isLimit, 'must be a count, or a share such as 1%'),
    ),
    on_change: z.optional(z.enum(['replace'])),
    description: z.optional(z.string()),
  })
  .check(({ value, issues }) => {
    const fault = (path: string[], message: string) =>
      issues.push({ code: 'custom', input: value, path, message });
    const names = Object.keys(value.columns);
    if (names.length === 0) fault(['columns'], 'must name the columns to read');
    for (const key of ['key', 'partition'] as const)
      for (const name of [value[key] ?? []].flat().filter((each) => !names.includes(each)))
        fault([key], `"${name}" is not a declared column. ${didYouMean(name, names) ?? ''}`);
    for (const name of [value.key ?? []].flat())
      if (value.columns[name]?.sql) fault(['key'], `${name} is derived, and not in the database`);
    for (const name of names)
      if (value.history && /^valid_(from|to)$/i.test(name))
        fault(['columns', name], 'is a column of its history. Rename it, and set its `header`.');
  });

/** Checks a declaration, and throws `BAD_SOURCE` with all that is wrong in it. */
export function resolveDatabaseSource(declaration: DatabaseDeclaration): DatabaseSource {
  const { data, error } = databaseSchema.safeParse(declaration);
  if (!data) {
    const problems = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw new MwError('BAD_SOURCE', problems.join('\n'));
  }
  const columns = Object.entries(data.columns).map(([name, declared]) => {
    const column = typeof declared === 'string' ? { type: declared } : declared;
    return { ...column, name, type: parseDatabaseType(column.type) ?? 'text' };
  });
  return { ...data, key: data.key === undefined ? undefined : [data.key].flat(), columns };
}

/** The Delta type that holds it. */
export const deltaType = (type: DatabaseType): DataType =>
  type === 'bytes' ? 'binary' : storedType(type);

/** The shape of a source's table. */
export function databaseShape({ columns, partition }: DatabaseSource): Shape {
  return {
    columns: columns.map(({ name, type }) => ({ name, type: deltaType(type) })),
    partitionBy: partition === undefined ? [] : [partition],
  };
}

/** A hash of all that decides which rows a table of a database gives. */
export function readingOf(source: DatabaseSource, timezone: string): string {
  const { from, key, history = false, partition } = source;
  const columns = source.columns.map((column) => ({ ...column, description: undefined }));
  const facts = JSON.stringify([
    from,
    key,
    history,
    partition,
    columns,
    allowsRejects(source),
    timezone,
  ]);
  return createHash('sha256').update(facts).digest('hex').slice(0, 16);
}
