/** Parquet files. A column keeps its type, unless another is declared for it. */
import { MwError, typeName, type DataType } from '@mw/partitioned-store';
import {
  fileList,
  identifier,
  literal,
  SqlError,
  sqlType,
  storedColumns,
} from '@mw/partitioned-store/duckdb';
import type { ResultColumn, Session } from '@mw/partitioned-store/duckdb';
import { groupFiles, type Batch, type FieldTypes, type Reading } from '../batch.js';
import { withNestedCells } from '../json/nested.js';
import { LIMITS, overLimit } from '../limits.js';
import { isNested, storedType } from '../source-type.js';
import type { Surveyed } from '../survey.js';

export interface Field {
  readonly name: string;
  readonly type: DataType;
  /** Its DuckDB type in the file. */
  readonly given: string;
}

const read = (files: readonly Surveyed[]) =>
  `read_parquet(${fileList(files.map(({ location }) => location))}, hive_partitioning = false)`;

/** Integers of any width are one type, so that files of one export agree. What Delta lacks is text. */
export function fieldOf(column: ResultColumn): Field {
  const [name, given] = [column.name, column.type.toString()];
  if (given === 'TIMESTAMP_NS') return { name, given, type: 'timestamp' };
  try {
    const type = storedColumns([column])[0]?.type ?? 'string';
    return {
      name,
      given,
      type: type === 'byte' || type === 'short' || type === 'integer' ? 'long' : type,
    };
  } catch {
    return { name, given, type: 'string' };
  }
}

export async function* parquetBatches(
  files: readonly Surveyed[],
  { session }: Reading,
): AsyncGenerator<Batch> {
  const described = [];
  for (const file of files) {
    const columns = await session.describe(`from ${read([file])}`).catch((cause: unknown) => {
      if (!(cause instanceof SqlError)) throw cause;
      throw new MwError('BAD_FILE', 'this is not a whole Parquet file', { file: file.path, cause });
    });
    if (columns.length > LIMITS.columns) throw overLimit('columns', file.path);
    described.push([file, columns.map(fieldOf)] as const);
  }

  for (const { files: group, key: fields } of groupFiles(described)) {
    const names = fields.map((_, n) => `p${n}`).join(', ');
    yield typedBatch(session, group, fields, (some) => `${read(some)} as source(${names})`);
  }
}

/** @param rowsOf A table expression with `file_index`, and `p0`, `p1`... for the fields. */
export function typedBatch(
  session: Session,
  group: readonly Surveyed[],
  fields: readonly Field[],
  rowsOf: (files: readonly Surveyed[]) => string,
): Batch {
  const isReady = (types: FieldTypes, n: number) => {
    const [declared, { type }] = [types[n], fields[n] as Field];
    return (
      declared === undefined ||
      (declared !== 'json' &&
        typeName(storedType(declared)) === typeName(type) &&
        fields[n]?.given !== 'TIMESTAMP_NS')
    );
  };
  const text = (n: number) =>
    typeof fields[n]?.type === 'string' ? `p${n}::varchar` : `to_json(p${n})::varchar`;
  const value = ({ name, type, given }: Field, n: number) => {
    if (given !== 'TIMESTAMP_NS') return `p${n}::${sqlType(type)}`;
    const problem = `the column ${name} has nanoseconds, and a timestamp holds microseconds: declare it as text`;
    return `if(epoch_ns(p${n}) % 1000 <> 0, error(${literal(problem)}), p${n}::timestamp::timestamptz)`;
  };
  return {
    ...{ files: group, header: fields.map(({ name }) => name), nativeNumbers: true },
    types: fields.map(({ type }) => type),
    direct: (some, types) => {
      if (types.some((type, n) => isNested(type) && !isReady(types, n))) return undefined;
      const cells = fields.map(
        (field, n) => `${isReady(types, n) ? value(field, n) : text(n)} as c${n}`,
      );
      return {
        sql: `select file_index::integer as file, false as fault, ${cells.join(', ')} from ${rowsOf(some)}`,
        cell: (field) => `c${field}`,
        ready: new Set(fields.flatMap((_, n) => (isReady(types, n) ? n : []))),
      };
    },
    async *records(file, types) {
      const whole = `to_json({${fields.map(({ name }, n) => `${identifier(name)}: p${n}`).join(', ')}})::varchar`;
      const { batches } = await session.stream(
        `select ${whole}, ${fields.map((_, n) => text(n)).join(', ')} from ${rowsOf([file])}`,
      );
      let line = 0;
      for await (const rows of batches as AsyncIterable<(string | null)[][]>) {
        yield* withNestedCells(
          [
            rows.map(([raw, ...cells]) => ({
              line: ++line,
              raw: raw ?? '',
              cells: cells.map((cell) => cell ?? ''),
            })),
          ],
          types,
        );
      }
    },
  };
}
