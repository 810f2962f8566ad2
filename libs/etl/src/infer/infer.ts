import { resolve } from 'node:path';
import { didYouMean, MwError, typeName } from '@mw/partitioned-store';
import {
  identifier,
  withEngine,
  type EngineOptions,
  type Session,
} from '@mw/partitioned-store/duckdb';
import { findFiles } from '../discover.js';
import { folderColumns, type FolderColumn } from '../files/folder-columns.js';
import { distinctNames, headerKey } from '../names.js';
import { resolveSource, type ColumnDeclaration, type SourceDeclaration } from '../source.js';
import { isNumeric, parseType } from '../source-type.js';
import { surveyFiles } from '../survey.js';
import { openDeltaInputs } from '../typed/delta.js';
import { inferColumn } from './column.js';
import { gatherEvidence, type FoundColumn } from './evidence.js';
import type { Inferred, Sample } from './sample.js';

/** What {@link inferSource} needs beside the files. */
export interface InferOptions extends Omit<EngineOptions, 'confineTo'> {
  /** What `files` is relative to. The default is the working folder. */
  readonly root?: string;
  /** For a column whose dates could be read in two ways, the pattern that reads them. */
  readonly formats?: Readonly<Record<string, string>>;
  /** Columns of timestamps whose digits past microseconds may be cut. */
  readonly truncate?: readonly string[];
  readonly signal?: AbortSignal;
}

/** What was decided for one column. */
export interface InferredColumn extends Omit<Inferred, 'type'> {
  readonly type: string;
  readonly name: string;
  /** As the first file that has it writes it. */
  readonly header: string;
  readonly samples: readonly string[];
}

/** A declaration, and the evidence for it. */
export interface Inference {
  readonly source: SourceDeclaration;
  readonly columns: readonly InferredColumn[];
  readonly files: number;
  readonly rows: number;
  /** Rows with the wrong number of fields or a stray quote. A load would reject them. */
  readonly malformed: number;
  /** Rows of totals. A load would set them aside as rejects. */
  readonly totals: number;
}

/**
 * Reads every row of some files, and completes a declaration for them. It stops with `AMBIGUOUS`
 * where a value can be read in two ways. Keys that `given` has are kept.
 */
export function inferSource(
  given: SourceDeclaration,
  options: InferOptions = {},
): Promise<Inference> {
  const { signal, root = '.' } = options;
  const source = resolveSource({ ...given, partition: undefined });
  return withEngine(options, (engine) =>
    engine.session(async (session) => {
      const { scratch } = engine;
      const tables = await openDeltaInputs(resolve(root), source);
      const listed = await findFiles(resolve(root), source, { tables, signal });
      if (listed.length === 0)
        throw new MwError('NO_FILES', `no file matches ${source.files.join(' or ')}`);
      const files = await surveyFiles(listed, [], {
        signal,
        scratch: () => Promise.resolve(scratch),
      });
      const { found, settings, ...counts } = await gatherEvidence(files, {
        source,
        columns: [],
        session,
        scratch,
      });
      if (found.length === 0)
        throw new MwError('NO_HEADER', 'the file has no header and no record', {
          file: files[0]?.path,
        });
      const names = new Set(found.map(({ name }) => headerKey(name)));
      const inFolders = folderColumns(files).filter(({ name }) => !names.has(headerKey(name)));
      const keys: SourceDeclaration = {
        ...settings,
        ...(counts.totals > 0 && { totals: 'skip' }),
        ...whereSet(given),
        files: given.files,
      };
      const decided = await decide(session, found, inFolders, keys, options);
      return { ...decided, files: files.length, ...counts };
    }, signal),
  );
}

async function decide(
  session: Session,
  found: readonly FoundColumn[],
  inFolders: readonly FolderColumn[],
  given: SourceDeclaration,
  options: InferOptions,
) {
  const named = nameFinder([...found, ...inFolders]);
  const formats = new Map(
    Object.entries(options.formats ?? {}).map(([name, format]) => [named(name), format]),
  );
  const truncated = new Set(options.truncate?.map(named));

  const columns: InferredColumn[] = [];
  const declared = new Map<string, string | ColumnDeclaration>();
  const numbers: Sample[] = [];
  for (const column of found) {
    const { name, header, samples, shown, types } = column;
    const truncate = truncated.has(name) || undefined;
    const stated = given.columns?.[name];
    const inferred: Inferred | undefined =
      typeof stated === 'string'
        ? { type: parseType(stated) ?? 'text' }
        : await inferColumn(session, column, { format: formats.get(name), truncate });
    columns.push({
      name,
      header,
      type: types.map(typeName)[0] ?? '',
      ...inferred,
      samples: [...shown].slice(0, 3),
    });
    if (!inferred) continue;
    const { type, format, unit } = inferred;
    const keys = whereSet({ header: headerToKeep(column, found), format, unit, truncate });
    declared.set(name, Object.keys(keys).length > 0 ? { type, ...keys } : type);
    if (isNumeric(type) && stated === undefined) numbers.push(...samples);
  }
  for (const column of inFolders) {
    columns.push(column);
    declared.set(column.name, column.type);
  }

  const partition = given.partition && partitionFor(named(given.partition), columns, declared);
  const { files, columns: statedColumns, ...rest } = given;
  const keys = whereSet({
    ...rest,
    partition,
    decimal: given.decimal ?? markToKeep(numbers),
    // No number so far has a leading zero, so one that has would be a code.
    leading_zeros: given.leading_zeros ?? (numbers.length > 0 ? false : undefined),
    columns: { ...Object.fromEntries(declared), ...statedColumns },
  });
  return { source: { files, ...keys }, columns };
}

function whereSet<T extends object>(keys: T): Partial<T> {
  return Object.fromEntries(
    Object.entries(keys).filter(([, value]) => value !== undefined),
  ) as Partial<T>;
}

/** Gives a function from what a user calls a column to its name. */
function nameFinder(columns: readonly { name: string; header: string }[]) {
  return (wanted: string) => {
    const column =
      columns.find(({ name }) => name === wanted) ??
      columns.find(({ header }) => header === wanted) ??
      columns.find(({ name }) => headerKey(name) === headerKey(wanted));
    if (column) return column.name;
    const names = columns.map(({ name }) => name);
    throw new MwError('UNKNOWN_COLUMN', `the files have no column ${wanted}`, {
      hint: didYouMean(wanted, names) ?? `They have: ${names.join(', ')}.`,
    });
  };
}

/** The header, if a later file could have another that the column's name would match as well. */
function headerToKeep(column: FoundColumn, all: readonly FoundColumn[]): string | undefined {
  const { header, key } = column;
  if (header === '' || all.find((other) => other.header === header) !== column) return undefined;
  const hasTwin = all.some((other) => other.header !== header && other.key === key);
  return hasTwin || key !== headerKey(header) ? header : undefined;
}

/** The decimal mark that the files' own texts proved, if they agree. */
function markToKeep(samples: readonly Sample[]): Sample['mark'] {
  const marks = new Set(
    samples.flatMap(({ mark, native }) => (native && mark === '.' ? [] : (mark ?? []))),
  );
  return marks.size === 1 ? [...marks][0] : undefined;
}

/** A timestamp stands for its day, which is added as a derived column. */
function partitionFor(
  name: string,
  columns: readonly InferredColumn[],
  declared: Map<string, string | ColumnDeclaration>,
) {
  const type = columns.find((column) => column.name === name)?.type ?? 'text';
  if (!/^(text|integer|boolean|date|timestamp)$/.test(type)) {
    throw new MwError('BAD_SOURCE', `the partition column ${name} is a ${type}`, {
      hint: 'Partition by a date, timestamp, text, integer or boolean.',
    });
  }
  if (type !== 'timestamp') return name;
  const [day = 'dt'] = distinctNames(['dt'], declared.keys());
  declared.set(day, { type: 'date', sql: `${identifier(name)}::date` });
  return day;
}
