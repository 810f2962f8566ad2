/** A source's declaration: what people write, and the checked form that the loader works from. */
import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import * as z from 'zod/mini';
import { headerKey } from '../rows/header-names.js';
import { isNumeric, parseType, TYPE_NAMES, type SourceType } from './column-type.js';
import { parsePath } from './json-path.js';
import { keyProblems } from './key-problems.js';
import { isLogFormat, LOG_COLUMNS } from './log-columns.js';

/** A column of a source. */
export interface ColumnDeclaration {
  /** `text`, `integer`, `decimal(p,s)`, `double`, `boolean`, `date`, `timestamp`, `json`, `T[]` or `struct(a T, b T)`. */
  readonly type: string;
  /** A file must have the column, and a row with no value is a reject. */
  readonly required?: boolean;
  /** The header that feeds it, where its name would not tell: `Margin %` beside `Margin $`. */
  readonly header?: string;
  /** Other headers that mean this column. */
  readonly aliases?: readonly string[];
  /** For JSON: where in each record its value is, such as `user.tags[0]`. */
  readonly path?: string;
  /** Derives the column from the declared ones, `_file` and `_row`. */
  readonly sql?: string;
  /** For a date or timestamp: a `strptime` pattern, `epoch_s`, `epoch_ms` or `excel`. */
  readonly format?: string;
  /** For a timestamp: cut its digits past microseconds, which would otherwise make a reject. */
  readonly truncate?: boolean;
  /** For a timestamp: which instant is meant by a time that came twice, as the clocks went back. */
  readonly repeated_time?: 'earlier' | 'later';
  /** For a number: the text beside it, such as `$` or `EUR`. With `%`, `4.5%` is 0.045. */
  readonly unit?: string;
  /** Overrules the source's `leading_zeros`. */
  readonly leading_zeros?: boolean;
  readonly description?: string;
}

/** Which files make a table, and how to read them. The keys are those of mw.yaml. */
export interface SourceDeclaration {
  /** A file, a folder or a glob, on disk or at `s3://`, or a list of them. */
  readonly files: string | readonly string[];
  readonly columns?: Readonly<Record<string, string | ColumnDeclaration>>;
  readonly partition?: string;
  readonly description?: string;
  /** The table holds only the newest row of each key. A row with no key is a reject. */
  readonly key?: string | readonly string[];
  /** The column that tells which row of a key is newest. The default is the later file, then the later row. */
  readonly newest?: string;
  /** A condition in SQL, such as `op = 'd'`. If a key's newest row meets it, the table has none. */
  readonly deleted?: string;
  /** Also keep `<name>_history`, with the span of time in which each row held. */
  readonly history?: boolean;
  /** For each file: a count, or a share such as `1%`. The default is 0. */
  readonly max_rejects?: number | string;
  /** What a rewritten file means: a correction (`replace`) or a new export (`keep`). */
  readonly on_change?: 'replace' | 'keep';
  /** What two files with equal content and unrelated names are: one file (`skip`) or two (`load`). */
  readonly on_duplicate?: 'skip' | 'load';
  /** Fail when no rows have arrived for this long, such as `36h` or `2 days`. */
  readonly fresh_within?: string;
  /** The default goes by each file's content and name. */
  readonly format?:
    'csv' | 'tsv' | 'json' | 'jsonl' | 'parquet' | 'xlsx' | 'delta' | 'access-log' | 'elb-log';
  /** Of a workbook. */
  readonly sheet?: string;
  /** For S3: the URL of another server than Amazon's, and the bucket's region. */
  readonly endpoint?: string;
  readonly region?: string;
  /** For S3: send no credentials, as a public bucket needs none. */
  readonly anonymous?: boolean;
  /** A glob of the files to read inside each zip archive. The default is all of them. */
  readonly zip_entries?: string;
  readonly delimiter?: string;
  /** What comes before a quote inside quotes. The default goes by each file's content. */
  readonly escape?: '"' | '\\';
  readonly encoding?: string;
  /** The header's line, counted from 1. */
  readonly header_row?: number;
  /** With `false`, files have no header, and their fields feed the columns in order. */
  readonly header?: boolean;
  /** Rows of totals are rejects. `skip` allows any number of them, and `keep` loads them as data. */
  readonly totals?: 'skip' | 'keep';
  readonly decimal?: '.' | ',';
  /** With `false`, a number such as `007` is a reject, since it is more likely a code. */
  readonly leading_zeros?: boolean;
  /** Texts that mean NULL in every column. */
  readonly nulls?: readonly string[];
}

/** A checked column. */
export interface SourceColumn extends Omit<ColumnDeclaration, 'type'> {
  readonly name: string;
  readonly type: SourceType;
  /** Its `sql` with no secret in it, if it has any. */
  readonly shownSql?: string;
}

/** A checked declaration, with its short forms written out. */
export interface Source extends Omit<SourceDeclaration, 'files' | 'columns' | 'key'> {
  readonly key?: readonly string[];
  readonly files: readonly string[];
  readonly columns: readonly SourceColumn[];
}

const UNIT_MS: Record<string, number> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const DURATION = /^(\d+) ?(s|seconds?|m|minutes?|h|hours?|d|days?|w|weeks?)$/;

/** A period such as `36h` or `2 days` in milliseconds, or NaN for any other text. */
export function durationMs(text: string): number {
  const [, count, unit = ''] = DURATION.exec(text) ?? [];
  return Number(count) * (UNIT_MS[unit.charAt(0)] ?? NaN);
}

const text = z.string().check(z.minLength(1, 'must not be empty'));
/** YAML reads `2024` or `-200` as a number, where a header or a cell is meant. */
const words = z.array(z.pipe(z.union([z.string(), z.number()]), z.transform(String)));

const typeSchema = z.string().check((context) => {
  if (parseType(context.value)) return;
  const hint = didYouMean(context.value, TYPE_NAMES) ?? `Use one of ${TYPE_NAMES.join(', ')}.`;
  const message = `"${context.value}" is not a type. ${hint}`;
  context.issues.push({ code: 'custom', input: context.value, message });
});

/** YAML splits `{ type: decimal(18,2) }` at the comma, into a cut type and the key `2)`. */
export function joinDecimal(column: unknown): unknown {
  if (typeof column !== 'object' || column === null) return column;
  const entries = Object.entries(column as Record<string, unknown>);
  const { type } = column as { type?: unknown };
  const scale = entries.find(([key, value]) => /^\d+\)$/.test(key) && value === null)?.[0];
  if (typeof type !== 'string' || scale === undefined) return column;
  return {
    ...Object.fromEntries(entries.filter(([key]) => key !== scale)),
    type: `${type},${scale}`,
  };
}

const columnSchema = z.pipe(
  z.transform((value) => (typeof value === 'string' ? { type: value } : joinDecimal(value))),
  z.strictObject({
    type: typeSchema,
    required: z.optional(z.boolean()),
    header: z.optional(z.pipe(z.union([text, z.number()]), z.transform(String))),
    aliases: z.optional(words),
    sql: z.optional(text),
    path: z.optional(
      text.check(z.refine((path) => parsePath(path) !== undefined, 'must be like user.tags[0]')),
    ),
    format: z.optional(text),
    truncate: z.optional(z.boolean()),
    repeated_time: z.optional(z.enum(['earlier', 'later'])),
    unit: z.optional(text.check(z.regex(/^\D+$/, 'must be like $, EUR or %'))),
    leading_zeros: z.optional(z.boolean()),
    description: z.optional(z.string()),
  }),
);

/** Whether a value is a count, or a share such as `1%`. */
export const isLimit = (value: unknown): boolean =>
  typeof value === 'string'
    ? /^\d+(\.\d+)?%$/.test(value) && parseFloat(value) <= 100
    : Number.isInteger(value) && (value as number) >= 0;

/** Checks a {@link SourceDeclaration}. A program can embed it in the schema of a larger file. */
export const sourceSchema: z.ZodMiniType<SourceDeclaration> = z
  .strictObject({
    files: z.union([text, z.array(text)], 'must be a path or glob, or a list of them'),
    columns: z.optional(z.record(text, columnSchema)),
    partition: z.optional(text),
    key: z.optional(
      z.union(
        [text, z.array(text).check(z.minLength(1, 'must name a column'))],
        'must be a column, or a list of them',
      ),
    ),
    newest: z.optional(text),
    deleted: z.optional(text),
    history: z.optional(z.boolean()),
    description: z.optional(z.string()),
    max_rejects: z.optional(
      z.custom<number | string>(isLimit, 'must be a count, or a share such as 1%'),
    ),
    on_change: z.optional(z.enum(['replace', 'keep'])),
    on_duplicate: z.optional(z.enum(['skip', 'load'])),
    fresh_within: z.optional(z.string().check(z.regex(DURATION, 'must be like 36h or 2 days'))),
    format: z.optional(
      z.enum(['csv', 'tsv', 'json', 'jsonl', 'parquet', 'xlsx', 'delta', 'access-log', 'elb-log']),
    ),
    sheet: z.optional(z.pipe(z.union([text, z.number()]), z.transform(String))),
    endpoint: z.optional(
      z
        .string()
        .check(z.regex(/^https?:\/\/[^@]+$/, 'must be an http or https URL, with no password')),
    ),
    region: z.optional(text),
    anonymous: z.optional(z.boolean()),
    zip_entries: z.optional(text),
    escape: z.optional(z.enum(['"', '\\'])),
    delimiter: z.optional(
      z.string().check(z.regex(/^([^"\r\n]|\\t)$/, 'must be one character, or \\t for a tab')),
    ),
    encoding: z.optional(
      z.string().check(
        z.refine((label) => normalizeEncoding(label) !== null, {
          error: 'must be an encoding such as utf-8, latin1, windows-1250 or shift_jis',
        }),
      ),
    ),
    header_row: z.optional(z.int().check(z.positive('must be a line number, counted from 1'))),
    header: z.optional(z.boolean()),
    totals: z.optional(z.enum(['skip', 'keep'])),
    leading_zeros: z.optional(z.boolean()),
    decimal: z.optional(z.enum(['.', ','])),
    nulls: z.optional(words),
  })
  .check((context) => {
    for (const [path, message] of contradictions(context.value)) {
      context.issues.push({ code: 'custom', input: context.value, path, message });
    }
  });

function* contradictions(source: SourceDeclaration) {
  const { partition, header, header_row } = source;
  const columns = columnsOf(source);
  if (header === false && header_row !== undefined)
    yield [['header_row'], 'is set, but header is false'] as [string[], string];
  yield* keyProblems(source, Object.keys(columns));
  const owners = new Map<string, string>();
  for (const [name, declared] of Object.entries(columns)) {
    const { type, aliases = [], format, truncate, repeated_time, unit } = expand(declared);
    const fault = (message: string): [string[], string] => [['columns', name], message];
    if (/^_(file|row|file_version)$/i.test(name))
      yield fault('is a column that every source has already');
    if (format && !/^(date|timestamp)$/i.test(type))
      yield fault('has a format, but holds no dates');
    if ((truncate ?? repeated_time) && !/timestamp/i.test(type))
      yield fault(`has ${truncate ? 'truncate' : 'repeated_time'}, but holds no timestamps`);
    if (unit && !/^(integer|double|decimal)/i.test(type))
      yield fault('has a unit, but holds no numbers');
    for (const text of [name, ...aliases]) {
      const owner = owners.get(headerKey(text)) ?? name;
      if (owner !== name) yield fault(`and ${owner} would both match the header "${text}"`);
      owners.set(headerKey(text), name);
    }
  }
  // With no columns declared, it is one that a file with types of its own brings.
  if (
    partition !== undefined &&
    Object.keys(columns).length > 0 &&
    !Object.hasOwn(columns, partition)
  ) {
    const hint = didYouMean(partition, Object.keys(columns)) ?? '';
    yield [['partition'], `"${partition}" is not a declared column. ${hint}`] as [string[], string];
  }
}

/** A log has its columns without declaring them. */
function columnsOf({
  format,
  columns,
}: SourceDeclaration): Record<string, string | ColumnDeclaration> {
  return { ...(isLogFormat(format) && LOG_COLUMNS[format]), ...columns };
}

const expand = (column: string | ColumnDeclaration): ColumnDeclaration =>
  typeof column === 'string' ? { type: column } : column;

/** Checks a declaration, and throws `BAD_SOURCE` with all that is wrong in it. */
export function resolveSource(declaration: SourceDeclaration): Source {
  const { data, error } = sourceSchema.safeParse(declaration);
  if (!data) {
    const problems = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw new MwError('BAD_SOURCE', problems.join('\n'));
  }
  const delimiter = data.delimiter ?? (data.format === 'tsv' ? '\t' : undefined);
  const key = data.key === undefined ? undefined : [data.key].flat();
  return {
    ...data,
    key,
    files: [data.files].flat(),
    delimiter: delimiter === '\\t' ? '\t' : delimiter,
    columns: Object.entries(columnsOf(data)).map(([name, declared]) => {
      const column = expand(declared);
      const type = parseType(column.type) ?? 'text';
      const zeros = isNumeric(type) ? (column.leading_zeros ?? data.leading_zeros) : undefined;
      const required = key?.includes(name) ? true : column.required;
      return { ...column, name, type, required, leading_zeros: zeros };
    }),
  };
}

/**
 * The keys, beyond those of format 1, that change which rows a file gives. The list has only those
 * that are set, so it is empty for a source that uses none.
 */
export function readingKeys(source: Source): unknown[] {
  const { escape, header, totals, zip_entries, key, newest, deleted } = source;
  const ofSource = Object.entries({ escape, header, totals, zip_entries, key, newest, deleted });
  const ofColumns = source.columns.flatMap((column) =>
    (['header', 'truncate', 'repeated_time', 'unit', 'leading_zeros'] as const).map(
      (key) => [`${column.name}.${key}`, column[key]] as const,
    ),
  );
  return [...ofSource, ...ofColumns].filter(([, value]) => value !== undefined);
}

/** How many of a file's rows may be rejects. */
export function rejectLimit(
  { max_rejects: limit = 0 }: Pick<Source, 'max_rejects'>,
  rowsRead: number,
): number {
  return typeof limit === 'number'
    ? limit
    : Math.floor((rowsRead * parseFloat(limit)) / 100 + 1e-9);
}

/** Whether a source has a rejects table, even while it has no rejects. */
export function allowsRejects(source: Pick<Source, 'max_rejects' | 'totals'>): boolean {
  return source.totals === 'skip' || rejectLimit(source, Number.MAX_SAFE_INTEGER) > 0;
}
