import { resolve } from 'node:path';
import { didYouMean, MwError } from '@mw/partitioned-store';
import {
  identifier,
  withEngine,
  type EngineOptions,
  type Session,
} from '@mw/partitioned-store/duckdb';
import { fillTable, planBatches } from './batches.js';
import { meansNoValue } from './casts/cast.js';
import { learnMarks } from './casts/spelling.js';
import { findFiles } from './discover.js';
import { inferType, type Inferred, type Sample } from './infer-type.js';
import { distinctNames, headerKey } from './names.js';
import {
  resolveSource,
  type ColumnDeclaration,
  type Source,
  type SourceDeclaration,
} from './source.js';
import { isNumeric } from './source-type.js';
import { surveyFile } from './survey.js';
import { cellText } from './typed-rows.js';

/** What {@link inferSource} needs beside the files. */
export interface InferOptions extends Omit<EngineOptions, 'confineTo'> {
  /** What `files` is relative to. The default is the working folder. */
  readonly root?: string;
  /** For a column whose dates could be read in two ways, the pattern that reads them. */
  readonly formats?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
}

/** What was decided for one column. */
export interface InferredColumn extends Inferred {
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

interface Found {
  readonly name: string;
  readonly header: string;
  readonly samples: Sample[];
}

/**
 * Reads every row of some files, and completes a declaration for them. It stops with `AMBIGUOUS`
 * where a value can be read in two ways. Keys that `given` has are kept.
 */
export function inferSource(
  given: SourceDeclaration,
  options: InferOptions = {},
): Promise<Inference> {
  const source = resolveSource({ ...given, partition: undefined });
  return withEngine(options, (engine) =>
    engine.session(async (session) => {
      const { found, ...counts } = await readColumns(session, source, engine.scratch, options);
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
      const marks = new Set<Sample['mark']>();
      for (const { name, header, samples } of found) {
        const inferred = await inferType(session, name, samples, formats.get(name));
        const shown = await session.rows<{ text: string }>(
          `from (${samples[0]?.texts ?? ''}) order by ${meansNoValue('text')}, text limit 3`,
        );
        columns.push({ name, header, ...inferred, samples: shown.map(({ text }) => text) });
        if (isNumeric(inferred.type)) for (const { mark } of samples) marks.add(mark);
      }

      const declared = new Map<string, string | ColumnDeclaration>(
        columns.map(({ name, type, format }) => [name, format ? { type, format } : type]),
      );
      const partition = given.partition && partitionFor(named(given.partition), columns, declared);
      const decimal = given.decimal ?? (marks.has(',') && !marks.has('.') ? ',' : undefined);
      const { files, ...rest } = given;
      const keys = Object.entries({
        files,
        ...rest,
        partition,
        decimal,
        columns: { ...Object.fromEntries(declared), ...given.columns },
      });
      const complete = Object.fromEntries(keys.filter(([, value]) => value !== undefined));
      return { source: { files, ...complete }, columns, ...counts };
    }, options.signal),
  );
}

/** A timestamp stands for its day, which is added as a derived column. */
function partitionFor(
  name: string,
  columns: readonly InferredColumn[],
  declared: Map<string, string | ColumnDeclaration>,
) {
  const type = columns.find((column) => column.name === name)?.type ?? 'text';
  if (type === 'double' || type.startsWith('decimal')) {
    throw new MwError('BAD_SOURCE', `the partition column ${name} is a ${type}`, {
      hint: 'Partition by a date, timestamp, text, integer or boolean.',
    });
  }
  if (type !== 'timestamp') return name;
  const [day = 'dt'] = distinctNames(['dt'], declared.keys());
  declared.set(day, { type: 'date', sql: `${identifier(name)}::date` });
  return day;
}

/** Keeps each column's distinct values, for each group of files that are laid out alike. */
async function readColumns(
  session: Session,
  source: Source,
  scratch: string,
  options: InferOptions,
) {
  const files = [];
  for (const file of await findFiles(resolve(options.root ?? '.'), source.files)) {
    files.push(await surveyFile(file, [], options.signal));
  }
  if (files.length === 0)
    throw new MwError('NO_FILES', `no file matches ${source.files.join(' or ')}`);

  const found = new Map<string, Found>();
  let [rows, malformed] = [0, 0];
  for (const [number, batch] of (await planBatches(files, source, new Set())).entries()) {
    const { header } = batch.layout;
    await fillTable(
      session,
      'cells',
      batch,
      (text) => {
        const cells = header.map(
          (_, field) => `${cellText(text, field, source.nulls ?? [])} as c${field}`,
        );
        return `select fault, ${cells.join(', ')} from (${text.sql})`;
      },
      { encoding: source.encoding, scratch },
    );
    const counts = await session.row<{ rows: number; faults: number }>(
      'select count(*)::double as rows, count(*) filter (fault)::double as faults from cells',
    );
    [rows, malformed] = [rows + counts.rows, malformed + counts.faults];

    const texts = header.map((_, field) => `from values_${number}_${field}`);
    for (const field of header.keys()) {
      const distinct = `select distinct c${field} as text from cells where c${field} is not null`;
      await session.define('table', `values_${number}_${field}`, distinct);
    }
    const marks = await learnMarks(session, texts, source.decimal);
    for (const [field, name] of distinctNames(header).entries()) {
      const sample = {
        path: batch.files[0]?.path ?? '',
        texts: texts[field] ?? '',
        mark: marks[field],
      };
      if (header[field] === '' && (await session.rows(`${sample.texts} limit 1`)).length === 0)
        continue;
      const column = found.get(headerKey(name)) ?? {
        name,
        header: header[field] ?? '',
        samples: [],
      };
      found.set(headerKey(name), column);
      column.samples.push(sample);
    }
  }
  if (found.size === 0)
    throw new MwError('NO_HEADER', 'the file is empty', { file: files[0]?.path });
  return { found: [...found.values()], files: files.length, rows, malformed };
}
