/** Builds Delta tables as other writers do, with features that mw reads and does not write. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { crc32 } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import roaring from 'roaring-wasm';
import { folder, write } from './files.js';

/** Writes a query's rows with DuckDB, and gives their number. */
export async function writeParquet(path: string, sql: string, options = ''): Promise<number> {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  try {
    return (
      await connection.run(
        `copy (${sql}) to '${path}' (format parquet, ${options || 'compression snappy'})`,
      )
    ).rowsChanged;
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** A file with the INT96 columns `at` and `event.at`, which both hold these nanoseconds since 1970. */
export function int96Parquet(nanos: readonly (bigint | null)[]): Uint8Array {
  const DAY = 86_400_000_000_000n;
  const values = nanos.map((value) => {
    if (value === null) return null;
    const sinceJulianZero = value + 2_440_588n * DAY;
    const bytes = Buffer.alloc(12);
    bytes.writeBigInt64LE(sinceJulianZero % DAY);
    bytes.writeUInt32LE(Number(sinceJulianZero / DAY), 8);
    return new Uint8Array(bytes);
  });
  const leaf = () =>
    ({
      name: 'at',
      type: 'FIXED_LEN_BYTE_ARRAY',
      type_length: 12,
      repetition_type: 'OPTIONAL',
    }) as const;
  const event = { name: 'event', num_children: 1, repetition_type: 'OPTIONAL' } as const;
  const bytes = new ByteWriter();
  const schema = [{ name: 'schema', num_children: 2 }, leaf(), event, leaf()];
  const writer = new ParquetWriter({ writer: bytes, schema, statistics: false });
  const events = values.map((at) => at && { at });
  void writer.write({
    columnData: [
      { name: 'at', data: values, encoding: 'PLAIN' },
      { name: 'event', data: events, encoding: 'PLAIN' },
    ],
  });
  // The writer has no INT96, whose pages are the same as those of 12 plain bytes.
  const chunks = writer.row_groups.flatMap(({ columns }) => columns.map((c) => c.meta_data));
  for (const typed of [...writer.schema, ...chunks])
    if (typed?.type) Object.assign(typed, { type: 'INT96', type_length: undefined });
  void writer.finish();
  return bytes.getBytes();
}

/** A field of a schema. With an id, it is mapped to the physical name `col-<id>`. */
export function field(name: string, type: unknown, id?: number) {
  const mapping = {
    'delta.columnMapping.id': id,
    'delta.columnMapping.physicalName': `col-${id ?? ''}`,
  };
  return { name, type, nullable: true, metadata: id === undefined ? {} : mapping };
}

export const struct = (...fields: unknown[]) => ({ type: 'struct', fields });

export function metaData(fields: unknown[], partitionColumns: string[] = [], mode?: string) {
  const schemaString = JSON.stringify(struct(...fields));
  const configuration = mode ? { 'delta.columnMapping.mode': mode } : {};
  const format = { provider: 'parquet', options: {} };
  return { metaData: { id: 'foreign', format, schemaString, partitionColumns, configuration } };
}

export const protocol = (...features: string[]) => ({
  protocol: {
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: features,
    writerFeatures: features,
  },
});

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

function z85(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let text = '';
  for (let at = 0; at < padded.length; at += 4)
    for (let place = 4; place >= 0; place--)
      text += Z85.charAt(Math.floor(padded.readUInt32BE(at) / 85 ** place) % 85);
  return text;
}

function bitmapOf(rows: readonly number[]): Buffer {
  const header = Buffer.alloc(16);
  header.writeUInt32LE(1681511377);
  header.writeUInt32LE(1, 4);
  const bitmap = new roaring.RoaringBitmap32(rows);
  bitmap.runOptimize();
  const bytes = Buffer.concat([header, bitmap.serialize(true)]);
  bitmap.dispose();
  return bytes;
}

/** An empty folder, and the means to make a table in it. */
export function foreignTable(dir = folder()) {
  mkdirSync(join(dir, '_delta_log'), { recursive: true });
  const logged = (path: string, more: object) => ({
    path,
    size: statSync(join(dir, path)).size,
    partitionValues: {},
    modificationTime: 0,
    dataChange: true,
    ...more,
  });
  return {
    dir,
    /** Writes the next version. */
    commit(...actions: object[]): void {
      const version = readdirSync(join(dir, '_delta_log')).filter((n) => /^\d+\.json/.test(n));
      const name = `_delta_log/${String(version.length).padStart(20, '0')}.json`;
      write(dir, { [name]: actions.map((action) => JSON.stringify(action)).join('\n') });
    },
    /** Writes a data file from a query or from bytes, and gives the content of its `add`. */
    async file(rows: string | Uint8Array, { options = '', stats = {}, partitionValues = {} } = {}) {
      const path = `${randomUUID()}.parquet`;
      if (typeof rows !== 'string') {
        writeFileSync(join(dir, path), rows);
        return logged(path, { partitionValues });
      }
      const numRecords = await writeParquet(join(dir, path), rows, options);
      return logged(path, { partitionValues, stats: JSON.stringify({ numRecords, ...stats }) });
    },
    /** Stores a deletion vector inline (`i`), under a UUID (`u`) or at an absolute path (`p`). */
    vector(rows: readonly number[], storageType = 'u') {
      const bitmap = bitmapOf(rows);
      const facts = { storageType, sizeInBytes: bitmap.length, cardinality: rows.length };
      if (storageType === 'i') return { ...facts, pathOrInlineDv: z85(bitmap) };
      const framed = (bytes: Buffer) => {
        const frame = Buffer.concat([Buffer.alloc(4), bytes, Buffer.alloc(4)]);
        frame.writeUInt32BE(bytes.length);
        frame.writeUInt32BE(crc32(bytes), bytes.length + 4);
        return frame;
      };
      // Another file's vector comes first, as when one command deletes from several.
      const before = Buffer.concat([Buffer.of(1), framed(bitmapOf([0]))]);
      const uuid = randomUUID();
      const path = `ab/deletion_vector_${uuid}.bin`;
      write(dir, { [path]: Buffer.concat([before, framed(bitmap)]) });
      const pathOrInlineDv =
        storageType === 'p'
          ? pathToFileURL(join(dir, path)).href
          : `ab${z85(Buffer.from(uuid.replaceAll('-', ''), 'hex'))}`;
      return { ...facts, pathOrInlineDv, offset: before.length };
    },
  };
}
