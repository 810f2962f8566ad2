/** Decompression of gzip and zstd. */
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MwError, systemCode } from '../errors.js';

/** These are DuckDB's names too. */
export type Compression = 'gzip' | 'zstd';

type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

/** The compression that a file's first bytes show. */
export function compressionIn(start: Buffer): Compression | undefined {
  const magic = start.toString('hex', 0, 4);
  if (magic.startsWith('1f8b')) return 'gzip';
  // Parallel zstd writers start with a frame of their own, which readers skip.
  return /^(28b52ffd|5.2a4d18)$/.test(magic) ? 'zstd' : undefined;
}

/** The unpacked bytes, in pieces of about `chunkSize`. Damage may show only after the last one. */
export async function* unpack(
  packed: Chunks,
  compression: Compression,
  { chunkSize, file }: { readonly chunkSize: number; readonly file?: string },
): AsyncGenerator<Buffer> {
  const unpacker = compression === 'gzip' ? gunzip : (await import('./zstd.js')).unzstd;
  try {
    yield* unpacker(packed, chunkSize);
  } catch (cause) {
    if (cause instanceof MwError || systemCode(cause)) throw cause;
    const problem = `the ${compression} data is cut short or damaged (${(cause as Error).message})`;
    throw new MwError('BAD_FILE', problem, { file, cause });
  }
}

function gunzip(packed: Chunks, chunkSize: number): AsyncIterable<Buffer> {
  const source = Readable.from(packed, { highWaterMark: 1 });
  return pipeline(source, createGunzip({ chunkSize }), () => undefined);
}
