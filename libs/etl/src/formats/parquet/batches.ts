/** Parquet files. */
import { MwError } from '@mw/partitioned-store';
import { SqlError, type ResultColumn, type Session } from '@mw/partitioned-store/duckdb';
import { fileList } from '@mw/partitioned-store/duckdb/internal';
import type { SchemaTree } from '@mw/partitioned-store/parquet/internal';
import type { InspectedFile } from '../../files/inspect.js';
import { LIMITS, overLimit } from '../../limits.js';
import { groupFiles, type Batch, type ReadContext } from '../batch.js';
import { hasNanoseconds, int96Sql, microsecondsSql, type ExtraDigits } from './timestamps.js';
import { fieldOf, typedBatch, type Field } from './typed-batch.js';

/** A column of a file. `int96` is its type with `int96_as = 'struct'`, if it has INT96 in it. */
interface FileColumn extends ResultColumn {
  readonly int96?: ResultColumn['type'];
}

function readSql(
  files: readonly InspectedFile[],
  int96As: 'struct' | 'timestamp' = 'struct',
): string {
  const paths = fileList(files.map(({ location }) => location));
  return `read_parquet(${paths}, hive_partitioning = false, int96_as = '${int96As}')`;
}

/** Groups files by their columns and types. */
export async function* parquetBatches(
  files: readonly InspectedFile[],
  reading: ReadContext,
): AsyncGenerator<Batch> {
  const { session } = reading;
  const columnsOf = new Map<InspectedFile, FileColumn[]>();
  for (const file of files) columnsOf.set(file, await describeFile(session, file));
  const keyed = Array.from(columnsOf, ([file, columns]) => {
    const key = columns.map(({ name, type, int96 }) => [name, String(type), String(int96)]);
    return [file, key] as const;
  });

  for (const { files: group } of groupFiles(keyed)) {
    const columns = columnsOf.get(group[0] as InspectedFile) ?? [];
    const rowsOf = (
      some: readonly InspectedFile[],
      extraDigitsOf: (field: number) => ExtraDigits,
    ) => {
      const values = columns.map(
        ({ type, int96 }, n) =>
          `${int96 ? int96Sql(`p${n}`, type, int96, extraDigitsOf(n)) : `p${n}`} as p${n}`,
      );
      const names = columns.map((_, n) => `p${n}`).join(', ');
      return `(select file_index, ${values.join(', ')} from ${readSql(some)} as source(${names}))`;
    };
    const fields = [];
    for (const column of columns) fields.push(await fileField(session, column));
    yield typedBatch(reading, group, fields, rowsOf);
  }
}

async function describeFile(session: Session, file: InspectedFile): Promise<FileColumn[]> {
  const columns = await session
    .describe(`from ${readSql([file])}`)
    .catch(async (cause: unknown) => {
      throw cause instanceof SqlError ? await unreadable(file, cause) : cause;
    });
  if (columns.length > LIMITS.columns) throw overLimit('columns', file.path);
  if (!columns.some(({ type }) => String(type).includes('TIME_NS'))) return columns;
  const usual = await session.describe(`from ${readSql([file], 'timestamp')}`);
  return usual.map(({ name, type }, n) => {
    const other = columns[n]?.type;
    return { name, type, int96: String(other) === String(type) ? undefined : other };
  });
}

async function fileField(session: Session, { name, type, int96 }: FileColumn): Promise<Field> {
  const typeOf = async (value: string, from: ResultColumn['type']) => {
    const [result] = await session.describe(
      `select ${value} from (select null::${String(from)} as p)`,
    );
    return result?.type ?? from;
  };
  const read = int96 ? await typeOf(int96Sql('p', type, int96, 'cut'), int96) : type;
  if (!hasNanoseconds(read)) return fieldOf({ name, type: read });
  const exact = (sql: string, extraDigits: ExtraDigits) => microsecondsSql(sql, read, extraDigits);
  return { ...fieldOf({ name, type: await typeOf(exact('p', 'cut'), read) }), exact };
}

/** Says why DuckDB could not open a file. */
async function unreadable({ path, location }: InspectedFile, cause: SqlError): Promise<MwError> {
  const { readFileSchema } = await import('@mw/partitioned-store/parquet');
  const fail = (problem: string, hint?: string) =>
    new MwError('BAD_FILE', problem, { file: path, hint, cause });
  let columns: readonly SchemaTree[];
  try {
    columns = readFileSchema(location).root.children;
  } catch {
    return fail('this is not a whole Parquet file');
  }
  const name = columns.find(hasKeyOnlyMap)?.element.name;
  if (name === undefined) return fail(`DuckDB cannot read this Parquet file: ${cause.problem}`);
  return fail(
    `the column ${name} is a map with keys and no values, which DuckDB cannot read`,
    'Export it as a list of its keys, or give the map a value field.',
  );
}

function hasKeyOnlyMap({ element, children }: SchemaTree): boolean {
  const isMap = (element.logical_type?.type ?? element.converted_type ?? '').startsWith('MAP');
  return (isMap && children[0]?.children.length === 1) || children.some(hasKeyOnlyMap);
}
