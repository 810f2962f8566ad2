/**
 * zstd, with its checks. fzstd unpacks blocks but verifies neither a frame's size nor its checksum,
 * so this walks the frames (RFC 8878, section 3.1) and does both.
 */
import { Decompress } from 'fzstd';
import xxhash from 'xxhash-wasm';

const FRAME = 0xfd2fb528;
/** The last four bits may be any. */
const SKIPPABLE_FRAME = 0x184d2a5;
const BLOCK_OF_ONE_BYTE = 1;

let hasher: ReturnType<typeof xxhash> | undefined;

type Reader = ReturnType<typeof readerOf>;

/** Hands out a stream's bytes in exact amounts. */
function readerOf(chunks: AsyncIterator<Buffer, void>) {
  let rest: Buffer = Buffer.alloc(0);
  const has = async (length: number) => {
    while (rest.length < length) {
      const next = await chunks.next();
      if (next.done) return false;
      rest = Buffer.concat([rest, next.value]);
    }
    return true;
  };
  const take = async (length: number) => {
    if (!(await has(length))) throw new Error('unexpected end');
    const bytes = rest.subarray(0, length);
    rest = rest.subarray(length);
    return bytes;
  };
  return { has, take };
}

/** Yields the content of every frame, in pieces of at least `chunkSize` but for the last. */
export async function* unzstd(
  packed: Iterable<Buffer> | AsyncIterable<Buffer>,
  chunkSize: number,
): AsyncGenerator<Buffer> {
  const chunks = (async function* () {
    yield* packed;
  })();
  const reader = readerOf(chunks);
  const blocks: Buffer[] = [];
  let size = 0;
  try {
    while (await reader.has(1)) {
      for await (const block of readFrame(reader)) {
        blocks.push(block);
        if ((size += block.length) < chunkSize) continue;
        yield Buffer.concat(blocks.splice(0));
        size = 0;
      }
    }
    if (size > 0) yield Buffer.concat(blocks);
  } finally {
    await chunks.return();
  }
}

async function* readFrame(reader: Reader): AsyncGenerator<Buffer> {
  const { take } = reader;
  const magic = await take(4);
  if (magic.readUInt32LE() >>> 4 === SKIPPABLE_FRAME) {
    for (let left = (await take(4)).readUInt32LE(); left > 0;)
      left -= (await take(Math.min(left, 1 << 16))).length;
    return;
  }
  if (magic.readUInt32LE() !== FRAME) throw new Error('no frame starts here');

  const header = await readHeader(reader);
  const hash = (await (hasher ??= xxhash())).create64();
  const blocks: Buffer[] = [];
  let size = 0;
  const decoder = new Decompress((block) => {
    blocks.push(Buffer.from(block));
    hash.update(block);
    size += block.length;
  });
  decoder.push(Buffer.concat([magic, header.bytes]));
  for (let isLast = false; !isLast;) {
    const start = await take(3);
    const bits = start.readUIntLE(0, 3);
    const content = await take(((bits >> 1) & 3) === BLOCK_OF_ONE_BYTE ? 1 : bits >> 3);
    isLast = (bits & 1) === 1;
    decoder.push(Buffer.concat([start, content]));
    yield* blocks.splice(0);
  }
  const checksum = await take(header.hasChecksum ? 4 : 0);
  decoder.push(checksum, true);
  if ((header.contentSize ?? size) !== size) throw new Error('its size is not as stated');
  if (header.hasChecksum && BigInt(checksum.readUInt32LE()) !== BigInt.asUintN(32, hash.digest()))
    throw new Error('its checksum does not match');
  yield* blocks;
}

async function readHeader({ take }: Reader) {
  const descriptor = await take(1);
  const flags = descriptor.readUInt8();
  const isOneSegment = (flags & 0x20) !== 0;
  const window = await take(isOneSegment ? 0 : 1);
  const dictionary = await take([0, 1, 2, 4][flags & 3] ?? 0);
  if (dictionary.some((byte) => byte !== 0)) throw new Error('it needs a dictionary');
  const size = await take([Number(isOneSegment), 2, 4, 8][flags >> 6] ?? 0);
  const stated = size.reduceRight((total, byte) => total * 256 + byte, 0);
  return {
    bytes: Buffer.concat([descriptor, window, dictionary, size]),
    hasChecksum: (flags & 4) !== 0,
    // A size in two bytes is counted from 256.
    contentSize: size.length === 0 ? undefined : stated + (size.length === 2 ? 256 : 0),
  };
}
