/** Deletion vectors: the rows of a data file that are deleted, though the file still holds them. */
import { createRequire } from 'node:module';
import { posix, resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import type * as Roaring from 'roaring-wasm';
import { MwError, systemCode } from '../errors.js';
import { LocalFile } from '../storage/local-files.js';
import type { DeletionVector } from './actions.js';
import { pathOf } from './file-actions.js';
import type { DataFile } from './file-set.js';

const MAGIC = 1681511377;
const FILE_VERSION = 1;
const UUID_CHARS = 20;
const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

/** The positions of a file's deleted rows, counted from 0 and in rising order. */
export function deletedRows(dir: string, file: DataFile): Uint32Array {
  const vector = file.deletionVector;
  if (!vector) return new Uint32Array();
  let location: string | undefined;
  try {
    const path = vectorPath(vector);
    location = path && resolve(dir, path);
    const rows = decodeBitmap(
      location === undefined
        ? decodeZ85(vector.pathOrInlineDv).subarray(0, vector.sizeInBytes)
        : readFromFile(location, vector),
    );
    if (rows.length !== vector.cardinality)
      throw new Error(`it has ${rows.length} rows, and the log says ${vector.cardinality}`);
    const { numRecords = Infinity } = JSON.parse(file.stats ?? '{}') as { numRecords?: number };
    if ((rows.at(-1) ?? -1) >= numRecords)
      throw new Error(`it deletes a row past the file's ${numRecords}`);
    return rows;
  } catch (cause) {
    if (cause instanceof MwError) throw cause;
    const fault = systemCode(cause) === 'ENOENT' ? 'it is missing' : (cause as Error).message;
    throw new MwError(
      'BAD_DATA_FILE',
      `cannot read the deletion vector of ${file.path}: ${fault}`,
      {
        file: location ?? dir,
        hint: 'Without it, deleted rows would come back. Restore it from a backup.',
        cause,
      },
    );
  }
}

/** A data file's path, and that of its deletion vector if this is in a file. */
export function pathsToRead({ path, deletionVector }: DataFile): string[] {
  try {
    return [path].concat((deletionVector && vectorPath(deletionVector)) ?? []);
  } catch {
    // `deletedRows` says what is wrong with the vector.
    return [path];
  }
}

/** The file that holds a vector. One that is inline in the log has none. */
function vectorPath({ storageType, pathOrInlineDv: text }: DeletionVector) {
  if (storageType === 'i') return undefined;
  if (storageType === 'p') return pathOf({ path: text });
  if (storageType !== 'u') throw new Error(`its storage type, ${storageType}, is unknown`);
  const uuid = decodeZ85(text.slice(-UUID_CHARS))
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return posix.join(text.slice(0, -UUID_CHARS), `deletion_vector_${uuid}.bin`);
}

/** After its version byte, a file holds vectors, each between its size and its checksum. */
function readFromFile(location: string, { offset, sizeInBytes }: DeletionVector): Buffer {
  const file = new LocalFile(location);
  const read = (start: number, length: number) => {
    if (start + length > file.size()) throw new Error('it is cut short');
    return Buffer.from(file.read(start, length).buffer);
  };
  try {
    const version = read(0, 1).readUInt8();
    if (version !== FILE_VERSION) throw new Error(`its format, ${version}, is unknown`);
    // With no offset, it is the first in the file.
    const framed = read(offset || 1, sizeInBytes + 8);
    const bitmap = framed.subarray(4, -4);
    const checksum = framed.readUInt32BE(sizeInBytes + 4);
    if (framed.readUInt32BE() !== sizeInBytes || crc32(bitmap) !== checksum)
      throw new Error('it is damaged');
    return bitmap;
  } finally {
    file.close();
  }
}

/** A 64-bit Roaring bitmap is a list of 32-bit ones, each for 2^32 rows. One covers any real file. */
function decodeBitmap(bytes: Buffer): Uint32Array {
  if (bytes.length < 12 || bytes.readUInt32LE() !== MAGIC)
    throw new Error('it is not a portable Roaring bitmap');
  const buckets = bytes.readBigUInt64LE(4);
  if (buckets === 0n) return new Uint32Array();
  if (buckets > 1n || bytes.readUInt32LE(12) !== 0)
    throw new Error('it deletes a row past the first 2^32');
  // Loaded here, so that only a table with deletion vectors waits for its WebAssembly.
  const { RoaringBitmap32 } = createRequire(import.meta.url)('roaring-wasm') as typeof Roaring;
  const bitmap = RoaringBitmap32.deserialize(bytes.subarray(16), true);
  try {
    return bitmap.toUint32Array();
  } finally {
    bitmap.dispose();
  }
}

/** Five characters are the base-85 digits of four bytes. */
function decodeZ85(text: string): Buffer {
  const bytes = Buffer.alloc(Math.ceil(text.length / 5) * 4);
  for (let at = 0; at < text.length; at += 5) {
    const digits = Array.from(text.slice(at, at + 5), (char) => Z85.indexOf(char));
    if (digits.length < 5 || digits.includes(-1)) throw new Error('its text is not Z85');
    bytes.writeUInt32BE(
      digits.reduce((value, digit) => value * 85 + digit),
      (at / 5) * 4,
    );
  }
  return bytes;
}
