/** Our columns and levels as a Parquet file. Each batch is a row group. */
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { writeColumn } from 'hyparquet-writer/src/column.js';
import { recordsIn, type Column, type Columns } from '../column.js';
import { DremelError } from '../errors.js';
import { widerType, type LeafType } from '../leaf-type.js';
import { fieldsOnPath, type Field, type Schema } from '../schema.js';
import type { Scalar } from '../values.js';
import { elementsOf, PHYSICAL, SPARSE_KEY, type Element } from './schema.js';

/** How to write. */
export interface WriteOptions {
  /**
   * Types by column path. The default is an inferred schema's, or else that of a column's first
   * batch with values: so name a column of doubles that may begin with whole numbers.
   */
  readonly types?: ReadonlyMap<string, LeafType>;
  /** In bytes. The default is 1 MiB. */
  readonly pageSize?: number;
}

type Typed = Schema & Pick<WriteOptions, 'types'>;

/** The bytes of a file with one row group. */
export function writeParquet(schema: Typed, columns: Columns, options?: WriteOptions): Uint8Array {
  const file = startFile(schema, options);
  file.add(columns);
  file.finish();
  return file.take();
}

/** The bytes of a file, a row group at a time. */
export async function* parquetChunks(
  schema: Typed,
  batches: Iterable<Columns> | AsyncIterable<Columns>,
  options?: WriteOptions,
): AsyncGenerator<Uint8Array> {
  const file = startFile(schema, options);
  for await (const columns of batches) {
    file.add(columns);
    yield file.take();
  }
  file.finish();
  yield file.take();
}

function startFile(
  schema: Typed,
  { types: given = schema.types, pageSize = 2 ** 20 }: WriteOptions = {},
) {
  if (schema.explicit)
    throw new DremelError('BAD_SCHEMA', "another writer's schema can be read, but not written");
  const types = new Map(given);
  const writer = new ByteWriter();
  const kvMetadata = [{ key: SPARSE_KEY, value: 'omitted' }];
  const file = new ParquetWriter({
    writer,
    schema: [],
    kvMetadata,
    createdBy: 'mw (hyparquet-writer)',
  });
  const physical = (field: Field) => {
    const type = types.get(field.path) ?? 'string';
    if (type !== 'mixed') return PHYSICAL[type];
    const problem = 'it has values of more than one type, which a Parquet column cannot hold';
    throw new DremelError('BAD_COLUMN', problem, { path: field.path });
  };
  const own = (field: Field) => elementsOf(field, physical(field));
  const root = { name: 'schema', num_children: schema.root.children.length };

  const addColumn = (field: Field, columns: Columns) => {
    const column = columns.get(field.path);
    if (!column)
      throw new DremelError('BAD_COLUMN', 'this column is missing', { path: field.path });
    const type = types.get(field.path) ?? column.values.reduce(widerType, undefined);
    if (type) types.set(field.path, type);
    const schemaPath = [root, ...fieldsOnPath(field).flatMap(own)];
    // Dictionary encoding would turn -0 into 0. A column with no type yet needs an encoding that
    // suits any type.
    const encoding = type === 'double' || !type ? 'PLAIN' : undefined;
    const { codec, compressors } = file;
    const { chunk } = writeColumn({
      writer,
      column: {
        columnName: field.path,
        element: schemaPath.at(-1) as Element,
        schemaPath,
        codec,
        compressors,
        encoding,
        pageSize,
        stats: true,
        columnIndex: false,
        offsetIndex: false,
      },
      pageData: {
        values: padded(column, type, Number(file.num_rows)),
        repetitionLevels: column.r as unknown as number[],
        definitionLevels: column.d as unknown as number[],
        maxDefinitionLevel: field.maxD,
      },
    });
    return chunk;
  };

  return {
    add: (columns: Columns) => {
      const counts = schema.columns.map(({ path }) => recordsIn(columns.get(path)?.r));
      const [records = 0] = counts;
      const odd = schema.columns.find((_, n) => counts[n] !== records);
      if (odd)
        throw new DremelError('BAD_COLUMN', `it does not have ${records} records`, {
          path: odd.path,
        });
      if (records === 0) return;
      const chunks = schema.columns.map((field) => addColumn(field, columns));
      const size = chunks.reduce(
        (total, chunk) => total + (chunk.meta_data?.total_uncompressed_size ?? 0n),
        0n,
      );
      file.row_groups.push({ columns: chunks, total_byte_size: size, num_rows: BigInt(records) });
      file.num_rows += BigInt(records);
    },
    finish: () => {
      const flatten = (field: Field): Element[] => [
        ...own(field),
        ...field.children.flatMap(flatten),
      ];
      file.schema = [root, ...schema.root.children.flatMap(flatten)];
      // A column's first row groups may hold only NULLs, and so have been written before its type
      // was known.
      for (const { columns } of file.row_groups)
        columns.forEach(
          ({ meta_data: facts }, n) =>
            facts && (facts.type = physical(schema.columns[n] as Field).type),
        );
      void file.finish();
    },
    take: () => {
      const bytes = writer.getBytes().slice();
      writer.index = 0;
      return bytes;
    },
  };
}

/** Each gives undefined for a value that its type can't hold exactly. */
const STORED: Record<LeafType, (value: Scalar) => Scalar | undefined> = {
  string: (value) => (typeof value === 'string' && value.isWellFormed() ? value : undefined),
  boolean: (value) => (typeof value === 'boolean' ? value : undefined),
  integer: (value) => {
    if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? value : undefined;
    return widerType('integer', value) === 'integer' ? BigInt(value as number) : undefined;
  },
  double: (value) => {
    if (typeof value === 'number') return value;
    return typeof value === 'bigint' && Number.isSafeInteger(Number(value))
      ? Number(value)
      : undefined;
  },
  mixed: () => undefined,
};

/** hyparquet-writer wants a value or a null for every entry. */
function padded({ field, r, d, values }: Column, type: LeafType = 'string', before: number) {
  const all = new Array<Scalar | null>(d.length);
  const store = STORED[type];
  for (let at = 0, next = 0; at < d.length; at++) {
    const stored = d[at] === field.maxD ? store(values[next++] as Scalar) : null;
    if (stored === undefined) {
      const problem = `${String(values[next - 1]).slice(0, 60)} does not fit a Parquet column of the type ${type}`;
      throw new DremelError('BAD_COLUMN', problem, {
        path: field.path,
        record: before + recordsIn(r, at + 1),
      });
    }
    all[at] = stored;
  }
  return all;
}
