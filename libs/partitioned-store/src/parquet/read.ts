import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Compressors, FileMetaData, RowGroup, SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { readColumn } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { getSchemaPath, isFlatColumn } from 'hyparquet/src/schema.js';
import { MwError } from '../errors.js';
import { conversionOf, decimalText, type DecimalMaker } from './exact.js';
import { readerOf, readFlatColumn, type Decoder, type Vector } from './flat-column.js';

/** What to read of a Parquet file. */
export interface ReadOptions {
  /** The default is all of them. One that the file lacks is left out of the batches. */
  readonly columns?: readonly string[];
  /** Only the row groups that start in these bytes. Ranges that tile a file read each row once. */
  readonly range?: readonly [start: number, end: number];
  /** The default gives text. */
  readonly decimal?: DecimalMaker;
}

/** One row group. */
export interface Batch {
  readonly rows: number;
  readonly columns: ReadonlyMap<string, Vector>;
}

type Slice = (start: number, length: number) => Uint8Array<ArrayBuffer>;

/**
 * Reads a file a row group at a time, and only the bytes of the named columns. Values are exact:
 * 64-bit integers are bigints, and dates and timestamps are ISO 8601 text in UTC.
 */
export async function* readParquet(path: string, options: ReadOptions = {}): AsyncGenerator<Batch> {
  const { range: [start, end] = [0, Infinity], decimal = decimalText } = options;
  let descriptor: number | undefined;
  try {
    const file = (descriptor = openSync(path, 'r'));
    const slice: Slice = (from, length) => {
      const bytes = new Uint8Array(length);
      if (from < 0 || readSync(file, bytes, 0, length, from) < length)
        throw new Error('it is cut short');
      return bytes;
    };
    const metadata = readFooter(slice, fstatSync(file).size);
    const wanted = parquetSchema(metadata).children.filter(
      ({ element }) => options.columns?.includes(element.name) ?? true,
    );
    const compressors = await compressorsFor(metadata);
    for (const group of metadata.row_groups) {
      const offset = chunkStart(group.columns[0]);
      if (offset < start || offset >= end || group.num_rows === 0n) continue;
      const source = { slice, metadata, group, compressors, decimal };
      yield {
        rows: Number(group.num_rows),
        columns: new Map(wanted.map((tree) => [tree.element.name, readVector(source, tree)])),
      };
    }
  } catch (cause) {
    throw new MwError('BAD_DATA_FILE', `cannot read this as Parquet: ${(cause as Error).message}`, {
      file: path,
      cause,
    });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function readFooter(slice: Slice, size: number): FileMetaData {
  const tail = Buffer.from(slice(size - 8, 8));
  if (tail.toString('latin1', 4) !== 'PAR1')
    throw new Error('it is cut short, or is another kind of file');
  const length = tail.readUInt32LE() + 8;
  return parquetMetadata(slice(size - length, Math.min(length, size)).buffer, {
    geoparquet: false,
  });
}

/** hyparquet has Snappy built in. The others load only for a file that needs them. */
async function compressorsFor({
  row_groups: groups,
}: FileMetaData): Promise<Compressors | undefined> {
  const codecs = groups.flatMap(({ columns }) => columns.map((chunk) => chunk.meta_data?.codec));
  if (codecs.every((codec) => codec === 'SNAPPY' || codec === 'UNCOMPRESSED')) return undefined;
  return (await import('hyparquet-compressors')).compressors;
}

function chunkStart(chunk: RowGroup['columns'][number] | undefined): number {
  const { dictionary_page_offset: dictionary = 0n, data_page_offset: data = 0n } =
    chunk?.meta_data ?? {};
  // Some writers put 0 where there is no dictionary.
  return Number(dictionary > 0n && (dictionary < data || data === 0n) ? dictionary : data);
}

interface GroupSource {
  readonly slice: Slice;
  readonly metadata: FileMetaData;
  readonly group: RowGroup;
  readonly compressors: Compressors | undefined;
  readonly decimal: DecimalMaker;
}

function readVector(
  { slice, metadata, group, compressors, decimal }: GroupSource,
  tree: SchemaTree,
): Vector {
  const rows = Number(group.num_rows);
  const leaves = new Map<string, ReturnType<typeof readColumn>>();
  for (const chunk of group.columns) {
    const facts = chunk.meta_data;
    if (facts?.path_in_schema[0] !== tree.element.name) continue;
    const { path_in_schema: pathInSchema, type, codec } = facts;
    const schemaPath = getSchemaPath(metadata.schema, pathInSchema);
    const { element } = schemaPath.at(-1) ?? tree;
    const bytes = slice(chunkStart(chunk), Number(facts.total_compressed_size));
    const decoder: Decoder = {
      pathInSchema,
      schemaPath,
      element,
      type,
      codec,
      compressors,
      parsers: DEFAULT_PARSERS,
    };
    const convert = conversionOf(element, decimal);
    if (isFlatColumn(schemaPath)) return readFlatColumn(bytes, rows, decoder, convert);

    // Without its annotations, hyparquet leaves a leaf's values physical, for us to convert.
    const bare = {
      name: element.name,
      type_length: element.type_length,
      repetition_type: element.repetition_type,
    };
    const select = { groupStart: 0, groupRows: rows, selectStart: 0, selectEnd: rows };
    const leaf = readColumn(readerOf(bytes), select, { ...decoder, element: bare, utf8: false });
    const data = leaf.data.map((page) =>
      Array.from(page as ArrayLike<unknown>, (value) =>
        convert ? convert(value as never) : value,
      ),
    );
    leaves.set(pathInSchema.join('.'), { ...leaf, data });
  }
  const assembled: unknown[] = assembleColumn(tree, leaves, DEFAULT_PARSERS, 0, rows);
  return {
    values: assembled.map((value) => value ?? null),
    indices: new Int32Array(rows).map((_, n) => n),
  };
}
