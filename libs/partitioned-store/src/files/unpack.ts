/** Decompression, within the limit on how far a file may grow. */
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MwError } from '@mw/partitioned-store';
import { systemCode } from '@mw/partitioned-store/internal';
import { Decompress } from 'fzstd';
import { checkUnpackedSize } from '../limits.js';

/** These are DuckDB's names too. */
export type Compression = 'gzip' | 'zstd';

type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

/** The size of the pieces that a file is read in. */
export const CHUNK = 1 << 20;

/** zstd unpacks all that it is given at once, and this much can be 32 MB. */
const ZSTD_STEP = 1 << 10;

/** The compression that a file's first bytes show. */
export function compressionIn(start: Buffer): Compression | undefined {
  const magic = start.toString('hex', 0, 4);
  if (magic.startsWith('1f8b')) return 'gzip';
  // Parallel zstd writers start with a frame of their own, which readers skip.
  return /^(28b52ffd|5.2a4d18)$/.test(magic) ? 'zstd' : undefined;
}

/** The unpacked bytes of `file`. */
export async function* unpack(
  packed: Chunks,
  compression: Compression,
  file: string,
): AsyncGenerator<Buffer> {
  let read = 0;
  let unpacked = 0;
  async function* counted() {
    for await (const chunk of packed) {
      read += chunk.length;
      yield chunk;
    }
  }
  try {
    for await (const chunk of compression === 'gzip' ? gunzip(counted()) : unzstd(counted())) {
      checkUnpackedSize((unpacked += chunk.length), read, file);
      yield chunk;
    }
  } catch (cause) {
    if (cause instanceof MwError || systemCode(cause)) throw cause;
    const problem = `the ${compression} data is cut short or damaged (${(cause as Error).message})`;
    throw new MwError('BAD_FILE', problem, { file, cause });
  }
}

function gunzip(packed: Chunks): AsyncIterable<Buffer> {
  const source = Readable.from(packed, { highWaterMark: 1 });
  return pipeline(source, createGunzip({ chunkSize: CHUNK }), () => undefined);
}

async function* unzstd(packed: Chunks): AsyncGenerator<Buffer> {
  const blocks: Buffer[] = [];
  let size = 0;
  const decoder = new Decompress((block) => {
    blocks.push(Buffer.from(block));
    size += block.length;
  });
  for await (const chunk of packed) {
    for (let at = 0; at < chunk.length; at += ZSTD_STEP) {
      decoder.push(chunk.subarray(at, at + ZSTD_STEP));
      if (size < CHUNK) continue;
      yield Buffer.concat(blocks.splice(0));
      size = 0;
    }
  }
  decoder.push(new Uint8Array(), true);
  if (size > 0) yield Buffer.concat(blocks);
}
