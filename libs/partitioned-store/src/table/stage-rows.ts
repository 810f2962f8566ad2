/** Writes a program's rows into a table's folder, uncommitted, in bounded memory. */
import { join, resolve } from 'node:path';
import { MwError } from '../errors.js';
import type { PartitionValues } from '../log/actions.js';
import type { DataFile, FileSet } from '../log/file-set.js';
import { encodeStatistics, type Range } from '../log/statistics.js';
import { createParquet, type ParquetFile } from '../parquet/write.js';
import { fieldsEncoder, isRecord } from '../types/row-encoder.js';
import { compare, type Scalar } from '../types/scalar.js';
import { checkShape, type Column, type PrimitiveType } from '../types/schema.js';
import { setField } from '../types/values.js';
import { discard, newDataPath } from './data-file.js';
import { loggedText } from './partitions.js';

/** Rows as objects, which may come as a stream, or as a list of values for each column. */
export type Rows =
  | Iterable<object>
  | AsyncIterable<object>
  | { readonly columns: Readonly<Record<string, ArrayLike<unknown>>> };

/** How rows become files. */
export interface StageRowsOptions {
  /** A partition's rows go on in another file after this many bytes. The default is 256 MiB. */
  readonly fileBytes?: number;
  /** The default is 100,000, or fewer when many partitions wait in memory. */
  readonly rowGroupRows?: number;
  readonly signal?: AbortSignal;
}

const GROUP_ROWS = 100_000;
/** For all partitions together. */
const BUFFER_BYTES = 96 * 2 ** 20;

/** The file that is being written for one partition. */
interface Sink {
  readonly path: string;
  readonly partition: PartitionValues;
  readonly file: ParquetFile;
  readonly ranges: Range[];
  waiting: unknown[][];
  waitingBytes: number;
  rows: number;
}

export async function writeRows(
  table: Omit<FileSet, 'files'>,
  data: Rows,
  { signal, fileBytes = 256 * 2 ** 20, rowGroupRows = GROUP_ROWS }: StageRowsOptions,
): Promise<FileSet> {
  checkShape(table);
  const dir = resolve(table.dir);
  const { columns, partitionBy } = table;
  const keys = partitionBy.map((name) => columns.findIndex((column) => column.name === name));
  // Partition values are in the log. Files hold them only when there is nothing else to hold.
  const places = [...columns.keys()].filter(
    (n) => keys.length === columns.length || !keys.includes(n),
  );
  const stored = places.map((n) => columns[n] as Column);
  const meter = { bytes: 0 };
  const encode = fieldsEncoder(columns, meter);
  const open = new Map<string, Sink>();
  const files: DataFile[] = [];

  const start = (values: readonly unknown[]): Sink => {
    const partition = Object.fromEntries(
      keys.map((n) => [columns[n]?.name, logged(columns[n] as Column, values[n] as Scalar | null)]),
    ) as PartitionValues;
    const path = newDataPath(partition);
    const file = createParquet(join(dir, path), stored);
    return { path, partition, file, ranges: [], waiting: [], waitingBytes: 0, rows: 0 };
  };
  const flush = (sink: Sink) => {
    const { waiting, ranges } = sink;
    if (waiting.length === 0) return;
    const lists = places.map((place) => waiting.map((values) => values[place]));
    stored.forEach(({ type }, n) => {
      if (typeof type === 'string') ranges[n] = extend(ranges[n], lists[n] as (Scalar | null)[]);
    });
    sink.file.addGroup(lists);
    meter.bytes -= sink.waitingBytes;
    Object.assign(sink, { waiting: [], waitingBytes: 0, rows: sink.rows + waiting.length });
  };
  const close = (key: string, sink: Sink) => {
    flush(sink);
    sink.file.finish();
    const { path, partition, ranges, rows } = sink;
    const indexed = stored.filter(({ name }) => !partitionBy.includes(name));
    const rangeOf = (name: string) => ranges[stored.findIndex((c) => c.name === name)] ?? {};
    const stats = encodeStatistics(rows, indexed, rangeOf);
    files.push({ path, partition, size: sink.file.size(), stats });
    open.delete(key);
  };
  const add = (row: unknown) => {
    if (!isRecord(row)) throw new MwError('BAD_ROW', 'it is not a plain object');
    const before = meter.bytes;
    const values = encode(row);
    let key = '';
    for (const n of keys) key += keyPart(values[n] as Scalar | null);
    let sink = open.get(key);
    if (!sink) open.set(key, (sink = start(values)));
    sink.waitingBytes += meter.bytes - before;
    if (sink.waiting.push(values) >= rowGroupRows) flush(sink);
    if (meter.bytes > BUFFER_BYTES) {
      const fullest = [...open.values()].sort((a, b) => b.waitingBytes - a.waitingBytes);
      for (const each of fullest) if (meter.bytes > BUFFER_BYTES / 2) flush(each);
    }
    if (sink.file.size() >= fileBytes) close(key, sink);
  };

  let count = 0;
  const take = (row: unknown) => {
    if (count++ % 1024 === 0) signal?.throwIfAborted();
    try {
      add(row);
    } catch (error) {
      if (!(error instanceof MwError) || error.code !== 'BAD_ROW') throw error;
      throw new MwError('BAD_ROW', `row ${count}: ${error.problem}`, {
        file: dir,
        hint: error.hint,
      });
    }
  };
  try {
    if (Symbol.asyncIterator in data) for await (const row of data) take(row);
    else for (const row of Symbol.iterator in data ? data : rowsOf(data.columns)) take(row);
    for (const [key, sink] of open) close(key, sink);
    signal?.throwIfAborted();
  } catch (error) {
    await discard({ dir, files: [...files, ...open.values()] });
    throw error;
  }
  return { dir, columns, partitionBy, files };
}

function keyPart(value: Scalar | null): string {
  const text = Object.is(value, -0) ? '-0' : String(value);
  return value === null ? ':' : `${text.length}:${text}`;
}

function logged({ name, type }: Column, scalar: Scalar | null): string | null {
  const text = scalar === null ? null : loggedText(type as PrimitiveType, scalar);
  const refuse = (why: string) => new MwError('BAD_ROW', `the partition column ${name} ${why}`);
  if (text === '') throw refuse("holds empty text, which Delta Lake can't tell from NULL");
  if (/^(date|timestamp)/.test(type as string) && /^([+-]|0000)/.test(text ?? ''))
    throw refuse(`holds ${text ?? ''}, outside the years 1 to 9999`);
  return text;
}

/**
 * Widens a range to hold some values. Once a NaN is the maximum it stays so, and the column gets no
 * bounds.
 */
function extend(range: Range = {}, values: readonly (Scalar | null)[]): Range {
  let { min, max, nulls = 0 } = range;
  for (const value of values) {
    if (value === null) nulls++;
    else if (min === undefined || max === undefined) min = max = value;
    else if (compare(value, min) < 0) min = value;
    else if (compare(value, max) > 0 || Number.isNaN(value)) max = value;
  }
  return { min, max, nulls };
}

function* rowsOf(columns: unknown): Generator<object> {
  if (!isRecord(columns)) {
    const problem = 'the data is neither a list of rows nor { columns: { name: values } }';
    throw new MwError('BAD_ROW', problem);
  }
  const lists = Object.entries(columns) as [string, ArrayLike<unknown>][];
  const [first = '', { length } = []] = lists[0] ?? [];
  for (const [name, values] of lists) {
    if (!Array.isArray(values) && !ArrayBuffer.isView(values))
      throw new MwError('BAD_ROW', `the column ${name} is not a list`);
    if (values.length !== length)
      throw new MwError(
        'BAD_ROW',
        `${name} has ${values.length} values, and ${first} has ${length}`,
      );
  }
  for (let n = 0; n < length; n++) {
    const row = {};
    for (const [name, values] of lists) setField(row, name, values[n]);
    yield row;
  }
}
