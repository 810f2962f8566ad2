/** A file's unpacked bytes, and its text. */
import { closeSync, createReadStream, openSync, readFileSync, readSync } from 'node:fs';
import { statSync } from 'node:fs';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { MwError, type DataFile, type Snapshot } from '@mw/partitioned-store';
import { CHUNK, compressionIn, unpack, type Compression } from './unpack.js';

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
    /** Reads a part of it without that. */
    readonly range?: {
      readonly size: number;
      readonly read: (start: number, length: number) => Promise<Uint8Array>;
    };
  };
}

export const isUtf8 = (encoding = 'utf8'): boolean => /^utf-?8$/i.test(encoding);

/** How a file is compressed, by DuckDB's name for it. */
export function compressionOf({ location }: FileRef): Compression | undefined {
  const magic = Buffer.alloc(4);
  const descriptor = openSync(location, 'r');
  try {
    readSync(descriptor, magic);
  } finally {
    closeSync(descriptor);
  }
  return compressionIn(magic);
}

export async function* readBytes(file: FileRef): AsyncGenerator<Buffer> {
  // A stream costs more to set up than a small file does to read.
  const whole = statSync(file.location).size <= CHUNK ? readFileSync(file.location) : undefined;
  const compression = whole ? compressionIn(whole) : compressionOf(file);
  const chunks: Buffer[] | AsyncIterable<Buffer> = whole
    ? [whole]
    : createReadStream(file.location, { highWaterMark: CHUNK });
  yield* compression ? unpack(chunks, compression, file.path) : chunks;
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
