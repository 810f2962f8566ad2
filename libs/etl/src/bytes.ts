/** A file's unpacked bytes, and its text. */
import { closeSync, createReadStream, openSync, readFileSync, readSync } from 'node:fs';
import { statSync } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { MwError, systemCode, type DataFile, type Snapshot } from '@mw/partitioned-store';

const CHUNK = 1 << 20;

/** A file to read. */
export interface FileRef {
  /** As `_file` and messages show it. */
  readonly path: string;
  /** Where it is on this machine. For a remote file, that is empty until it is fetched. */
  readonly location: string;
  /** Set for a data file of a Delta table, whose log has its types and partition values. */
  readonly delta?: { readonly path: string; readonly table: Snapshot; readonly file: DataFile };
  readonly remote?: {
    /** Changes when its content does. */
    readonly stamp: string;
    /** Downloads it into a folder, and gives its location there. */
    readonly fetch: (folder: string) => Promise<string>;
  };
}

const hasGzipMagic = (bytes: Uint8Array) => bytes[0] === 0x1f && bytes[1] === 0x8b;

export const isUtf8 = (encoding = 'utf8'): boolean => /^utf-?8$/i.test(encoding);

export const isGzip = (file: FileRef): boolean => compressionOf(file) === 'gzip';

/** How a file is compressed, by DuckDB's name for it. */
export function compressionOf({ location }: FileRef): 'gzip' | 'zstd' | undefined {
  const magic = Buffer.alloc(4);
  const descriptor = openSync(location, 'r');
  try {
    readSync(descriptor, magic);
  } finally {
    closeSync(descriptor);
  }
  if (hasGzipMagic(magic)) return 'gzip';
  return magic.readUInt32LE() === 0xfd2fb528 ? 'zstd' : undefined;
}

export async function* readBytes(file: FileRef): AsyncGenerator<Buffer> {
  // A stream costs more to set up than a small file does to read.
  const packed =
    statSync(file.location).size <= CHUNK
      ? [readFileSync(file.location)]
      : createReadStream(file.location, { highWaterMark: CHUNK });
  const chunks = (Array.isArray(packed) ? packed.some(hasGzipMagic) : isGzip(file))
    ? pipeline(Readable.from(packed), createGunzip({ chunkSize: CHUNK }), () => undefined)
    : packed;
  try {
    yield* chunks as AsyncIterable<Buffer>;
  } catch (cause) {
    if (systemCode(cause)) throw cause;
    const problem = `the gzip data is cut short or damaged (${(cause as Error).message})`;
    throw new MwError('BAD_FILE', problem, { file: file.path, cause });
  }
}

/** A byte-order mark outranks `declared`, as it does in every editor. */
export function encodingOf(start: Uint8Array, declared = 'utf-8'): string {
  return getBOMEncoding(start) ?? declared;
}

export function readText(file: FileRef, declared?: string): AsyncGenerator<string> {
  return decodeChunks(readBytes(file), file.path, declared);
}

export async function* decodeChunks(
  chunks: AsyncIterable<Buffer>,
  file: string,
  declared?: string,
): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (chunk?: Buffer) => {
    decoder ??= new TextDecoder(encodingOf(chunk ?? Buffer.alloc(0), declared), { fatal: true });
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch (cause) {
      throw new MwError('BAD_ENCODING', `the file is not ${decoder.encoding.toUpperCase()} text`, {
        file,
        hint: "Set the source's `encoding` (--encoding for mw add), such as windows-1252.",
        cause,
      });
    }
  };
  for await (const chunk of chunks) yield decode(chunk);
  yield decode();
}
