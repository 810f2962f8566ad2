import { resolve } from 'node:path';
import { didYouMean, MwError, typeName } from '@mw/partitioned-store';
import {
  identifier,
  withEngine,
  type EngineOptions,
  type Session,
} from '@mw/partitioned-store/duckdb';
import { findFiles } from '../discover.js';
import { distinctNames, headerKey } from '../names.js';
import { resolveSource, type ColumnDeclaration, type SourceDeclaration } from '../source.js';
import { isNumeric } from '../source-type.js';
import { surveyFiles } from '../survey.js';
import { openDeltaInputs } from '../typed/delta.js';
import { inferColumn } from './column.js';
import { gatherEvidence, type FoundColumn } from './evidence.js';
import type { Inferred, Sample } from './scalar.js';

/** What {@link inferSource} needs beside the files. */
export interface InferOptions extends Omit<EngineOptions, 'confineTo'> {
  /** What `files` is relative to. The default is the working folder. */
  readonly root?: string;
  /** For a column whose dates could be read in two ways, the pattern that reads them. */
  readonly formats?: Readonly<Record<string, string>>;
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
      const { found, ...counts } = await gatherEvidence(files, {
        source,
        columns: [],
        session,
        scratch,
      });
      if (found.length === 0)
        throw new MwError('NO_HEADER', 'the file has no header and no record', {
          file: files[0]?.path,
        });
      return { ...(await decide(session, found, given, options)), files: files.length, ...counts };
    }, signal),
  );
}

async function decide(
  session: Session,
  found: readonly FoundColumn[],
  given: SourceDeclaration,
  options: InferOptions,
) {
  const named = (wanted: string) => {
    const column = found.find(({ name }) => headerKey(name) === headerKey(wanted));
    if (column) return column.name;
    const names = found.map(({ name }) => name);
    throw new MwError('UNKNOWN_COLUMN', `the files have no column ${wanted}`, {
      hint: didYouMean(wanted, names) ?? `They have: ${names.join(', ')}.`,
    });
  };
  const formats = new Map(
    Object.entries(options.formats ?? {}).map(([name, format]) => [named(name), format]),
  );

  const columns: InferredColumn[] = [];
  const declared = new Map<string, string | ColumnDeclaration>();
  const marks = new Set<Sample['mark']>();
  for (const column of found) {
    const { name, header, samples, shown, types } = column;
    const inferred = await inferColumn(session, column, formats.get(name));
    columns.push({
      name,
      header,
      type: types.map(typeName)[0] ?? '',
      ...inferred,
      samples: [...shown].slice(0, 3),
    });
    if (!inferred) continue;
    const { type, format } = inferred;
    declared.set(name, format ? { type, format } : type);
    if (isNumeric(type)) for (const { mark } of samples) marks.add(mark);
  }

  const partition = given.partition && partitionFor(named(given.partition), columns, declared);
  const decimal = given.decimal ?? (marks.has(',') && !marks.has('.') ? ',' : undefined);
  const { files, ...rest } = given;
  const keys = Object.entries({
    ...rest,
    partition,
    decimal,
    columns: { ...Object.fromEntries(declared), ...given.columns },
  });
  return {
    source: { files, ...Object.fromEntries(keys.filter(([, value]) => value !== undefined)) },
    columns,
  };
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
