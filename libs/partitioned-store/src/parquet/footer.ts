/** The end of a Parquet file, which has its schema and says where its rows are. */
import { isUtf8 } from 'node:buffer';
import type { FileMetaData, SchemaTree } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { MwError, systemCode } from '../errors.js';
import { LocalFile } from '../storage/local-files.js';

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/**
 * Keeps statistics in days and microseconds. A text bound that was cut inside a character is
 * ignored.
 */
const BOUND_PARSERS = {
  dateFromDays: (days: number) => days,
  timestampFromMilliseconds: (ms: bigint) => ms * 1000n,
  timestampFromMicroseconds: (micros: bigint) => micros,
  timestampFromNanoseconds: () => undefined,
  stringFromBytes: (bytes: Uint8Array) => (isUtf8(bytes) ? utf8.decode(bytes) : undefined),
};

export function readFooter(file: LocalFile): FileMetaData {
  const size = file.size();
  const tail = Buffer.from(file.read(size - 8, 8));
  if (tail.toString('latin1', 4) !== 'PAR1')
    throw new Error('it is cut short, or is another kind of file');
  const length = tail.readUInt32LE() + 8;
  return parquetMetadata(file.read(size - length, Math.min(length, size)).buffer, {
    geoparquet: false,
    parsers: BOUND_PARSERS,
  });
}

/** A Parquet file's tree of columns, and its number of rows. Reads only the footer. */
export function readFileSchema(path: string): { root: SchemaTree; rows: number } {
  let file: LocalFile | undefined;
  try {
    file = new LocalFile(path);
    const metadata = readFooter(file);
    return { root: parquetSchema(metadata), rows: Number(metadata.num_rows) };
  } catch (cause) {
    throw unreadable(path, cause);
  } finally {
    file?.close();
  }
}

export function unreadable(path: string, cause: unknown): MwError {
  const problem =
    systemCode(cause) === 'ENOENT'
      ? 'this file is missing'
      : `cannot read this as Parquet: ${(cause as Error).message}`;
  return new MwError('BAD_DATA_FILE', problem, { file: path, cause });
}
