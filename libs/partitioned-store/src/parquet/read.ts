import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Compressors, FileMetaData, RowGroup, SchemaTree } from 'hyparquet';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { getSchemaPath } from 'hyparquet/src/schema.js';
import { MwError, systemCode } from '../errors.js';
import type { Column, DataType } from '../schema.js';
import type { Recorded } from '../statistics.js';
import { decimalText } from '../values.js';
import { conversionOf, conversionTo, type DecimalMaker } from './exact.js';
import { readLeaf, type Vector } from './leaf.js';
import { assemble, childNamed, type LeafSource } from './nested.js';

/** What to read of a Parquet file. */
export interface ReadOptions {
  /**
   * The default is all of them. One that the file lacks is left out of the batches. One given with
   * a Delta type comes out as that type, or is an error.
   */
  readonly columns?: readonly (string | Column)[];
  /** Only the row groups that start in these bytes. Ranges that tile a file read each row once. */
  readonly range?: readonly [start: number, end: number];
  /** Only the row groups that pass this test of the statistics of a column, or of a struct's field. */
  readonly groups?: (recorded: (...path: string[]) => Recorded) => boolean;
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
  const { range: [start, end] = [0, Infinity], decimal = decimalText, groups } = options;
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
    const root = parquetSchema(metadata);
    const wanted = choose(root, options.columns);
    const compressors = await compressorsFor(metadata);
    for (const group of metadata.row_groups) {
      const [offset, rows] = [chunkStart(group.columns[0]), Number(group.num_rows)];
      if (offset < start || offset >= end || rows === 0) continue;
      const chunks = new Map(
        group.columns.map((chunk) => [JSON.stringify(chunk.meta_data?.path_in_schema), chunk]),
      );
      const chunkOf = (node?: SchemaTree) => chunks.get(JSON.stringify(node?.path ?? null));
      const nodeAt = (path: string[]) =>
        path.reduce<SchemaTree | undefined>((node, name) => node && childNamed(node, name), root);
      if (groups && !groups((...path) => recordedOf(rows, chunkOf(nodeAt(path))))) continue;

      const source: LeafSource = (node, as) => {
        const [chunk, { element, path: pathInSchema }] = [chunkOf(node), node];
        if (!chunk?.meta_data) throw new Error(`a row group lacks ${pathInSchema.join('.')}`);
        const { type, codec, total_compressed_size: size, num_values: count } = chunk.meta_data;
        const schemaPath = getSchemaPath(metadata.schema, pathInSchema);
        const decoder = { pathInSchema, schemaPath, element, type, codec, compressors };
        return readLeaf(
          slice(chunkStart(chunk), Number(size)),
          Number(count),
          { ...decoder, parsers: DEFAULT_PARSERS },
          as ? conversionTo(element, as) : conversionOf(element, decimal),
        );
      };
      const read = wanted.map(({ name, node, type }) => [name, vector(node, type, rows, source)]);
      yield { rows, columns: new Map(read as [string, Vector][]) };
    }
  } catch (cause) {
    const problem =
      systemCode(cause) === 'ENOENT'
        ? 'this file is missing'
        : `cannot read this as Parquet: ${(cause as Error).message}`;
    throw new MwError('BAD_DATA_FILE', problem, { file: path, cause });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function choose(root: SchemaTree, columns: ReadOptions['columns']) {
  return (columns ?? root.children.map(({ element }) => element.name)).flatMap((column) => {
    if (typeof column === 'string') {
      const node = root.children.find(({ element }) => element.name === column);
      return node ? { name: column, node, type: undefined as DataType | undefined } : [];
    }
    const node = childNamed(root, column.name);
    return node ? { name: column.name, node, type: column.type } : [];
  });
}

function vector(node: SchemaTree, type: DataType | undefined, rows: number, from: LeafSource) {
  if (node.children.length === 0 && node.element.repetition_type !== 'REPEATED') {
    const { values, indices } = from(node, type);
    if (indices.length !== rows) throw new Error(`${node.element.name} lacks values`);
    return { values, indices };
  }
  const values = assemble(node, type, rows, from);
  const indices = new Int32Array(rows);
  for (let n = 0; n < rows; n++) indices[n] = n;
  return { values, indices };
}

function recordedOf(rows: number, chunk: RowGroup['columns'][number] | undefined): Recorded {
  // The older `min` and `max` were written in an order that is wrong for text and decimals.
  const { min_value: min, max_value: max, null_count: nulls } = chunk?.meta_data?.statistics ?? {};
  const sound = chunk?.meta_data?.type !== 'INT96';
  return { rows, ...(sound && { min, max }), nulls: nulls === undefined ? nulls : Number(nulls) };
}

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** Statistics stay in days and microseconds. A text that was cut inside a character says nothing. */
const BOUND_PARSERS = {
  dateFromDays: (days: number) => days,
  timestampFromMilliseconds: (ms: bigint) => ms * 1000n,
  timestampFromMicroseconds: (micros: bigint) => micros,
  timestampFromNanoseconds: () => undefined,
  stringFromBytes: (bytes: Uint8Array) => (isUtf8(bytes) ? utf8.decode(bytes) : undefined),
};

function readFooter(slice: Slice, size: number): FileMetaData {
  const tail = Buffer.from(slice(size - 8, 8));
  if (tail.toString('latin1', 4) !== 'PAR1')
    throw new Error('it is cut short, or is another kind of file');
  const length = tail.readUInt32LE() + 8;
  return parquetMetadata(slice(size - length, Math.min(length, size)).buffer, {
    geoparquet: false,
    parsers: BOUND_PARSERS,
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
