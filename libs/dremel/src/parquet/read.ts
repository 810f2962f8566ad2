/** Reads a Parquet file into columns with their levels, or into records. */
import type { AsyncBuffer, SchemaTree } from 'hyparquet';
import { parquetMetadataAsync, parquetSchema } from 'hyparquet/src/metadata.js';
import { assemble } from '../assemble/assemble.js';
import type { Selection } from '../assemble/fsm.js';
import { recordsIn, type Column, type Columns } from '../column.js';
import { DremelError } from '../errors.js';
import { buildSchema, LIMITS, selectColumns, tooDeep, type Schema } from '../schema.js';
import type { NestedRecord } from '../values.js';
import { readChunk } from './chunk.js';
import { declarationOf, SPARSE_KEY } from './schema.js';

/** A file's bytes, a Blob or File, or anything that gives ranges of bytes, as hyparquet takes it. */
export type ParquetInput = Uint8Array | Blob | AsyncBuffer;

/** A file whose footer has been read. */
export interface ParquetFile {
  /** Its paths leave out the `list.element` of lists and the `key_value` of maps. */
  readonly schema: Schema;
  /** The selected columns of each row group. No other bytes are read. */
  readonly columns: (selection?: Selection) => AsyncGenerator<Columns>;
}

export async function openParquet(input: ParquetInput): Promise<ParquetFile> {
  const file = rangesOf(input);
  const metadata = await parquetMetadataAsync(file, {
    initialFetchSize: 2 ** 14,
    geoparquet: false,
  }).catch(unreadable);
  const depths = [1];
  for (const { name, num_children: count = 0 } of metadata.schema) {
    // Each of our levels is at most three of Parquet's.
    if (depths.length > LIMITS.depth * 3 + 2) throw tooDeep('BAD_FILE', { path: name });
    depths.push((depths.pop() ?? 1) - 1, count);
    while (depths.at(-1) === 0) depths.pop();
  }
  const root = parquetSchema(metadata);
  const sparse = metadata.key_value_metadata?.some(({ key }) => key === SPARSE_KEY) ?? false;
  const schema = buildSchema(
    root.children.map((child) => declarationOf(child)),
    !sparse,
  );
  const pathsTo = (node: SchemaTree): SchemaTree[][] =>
    node.children.length === 0
      ? [[node]]
      : node.children.flatMap(pathsTo).map((path) => [node, ...path]);
  const leaves = pathsTo(root);
  const indices = new Map(schema.columns.map((field, n) => [field, n]));

  async function* columns({ select }: Selection = {}) {
    const fields = selectColumns(schema, select);
    for (const group of metadata.row_groups) {
      if (group.num_rows === 0n) continue;
      const read = new Map<string, Column>();
      for (const field of fields) {
        const n = indices.get(field) ?? 0;
        const column = await readChunk(file, group.columns[n], leaves[n] ?? [], field).catch(
          (error: unknown) => unreadable(error, field.path),
        );
        if (recordsIn(column.r) !== Number(group.num_rows))
          unreadable(
            new Error(`it does not have its row group's ${group.num_rows} records`),
            field.path,
          );
        read.set(field.path, column);
      }
      yield read;
    }
  }
  return { schema, columns };
}

/**
 * A file's records, a row group at a time. An integer is a bigint only if a number can't hold it.
 * Decimals, dates and timestamps are text, and a map is a list of `{ key, value }`.
 */
export async function* readParquet(
  input: ParquetInput,
  selection?: Selection,
): AsyncGenerator<NestedRecord[]> {
  const file = await openParquet(input);
  for await (const columns of file.columns(selection))
    yield assemble(file.schema, columns, selection);
}

function rangesOf(input: ParquetInput): AsyncBuffer {
  if (input instanceof Uint8Array)
    return {
      byteLength: input.length,
      slice: (start, end) => new Uint8Array(input.subarray(start, end)).buffer,
    };
  if (!('size' in input)) return input;
  return { byteLength: input.size, slice: (start, end) => input.slice(start, end).arrayBuffer() };
}

function unreadable(error: unknown, path?: string): never {
  throw new DremelError('BAD_FILE', `cannot read this as Parquet: ${(error as Error).message}`, {
    path,
  });
}
