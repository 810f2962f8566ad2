/**
 * An exact distinct count. Values are appended to a buffer as bytes, and duplicates are removed
 * only when the buffer has grown. So the values stay off the JavaScript heap, the hash table fits
 * the CPU cache, and the buffer goes through the shuffle without conversion.
 */
import { compareBytes, hashBytes, Writer } from '../codec/bytes.js';
import { writeKey, type Key } from '../codec/key.js';
import { over, type Aggregator, type Open } from './aggregator.js';

const MIN_DEDUPLICATION_BYTES = 16_384;
/**
 * An entry starts with its length in one byte. For a long entry, that byte is 255 and a four-byte
 * length follows.
 */
const LONG = 255;

class ValueBuffer extends Writer {
  entries = 0;
  limit = MIN_DEDUPLICATION_BYTES;
  /** No entry is repeated. */
  deduplicated = true;
  /** Strings that were added recently. */
  recent: Set<string> | undefined = undefined;
}

/**
 * Duplicates are often close together, so a small `Set` drops them before they are encoded. All
 * buffers share one size limit for these sets. If the sets find few duplicates, they are not used
 * for the next `skipCount` values.
 */
const recentCache = { buffers: [] as ValueBuffer[], size: 0, hits: 0, skipCount: 0 };
const RECENT_TEXTS = 1 << 16;

function isRecent(buffer: ValueBuffer, text: string): boolean {
  if (recentCache.skipCount > 0) {
    recentCache.skipCount--;
    return false;
  }
  if (buffer.recent?.has(text)) {
    recentCache.hits++;
    return true;
  }
  if (!buffer.recent) recentCache.buffers.push(buffer);
  (buffer.recent ??= new Set()).add(text);
  // A long string counts more towards the limit, which bounds the memory of the sets.
  if ((recentCache.size += 1 + (text.length >> 6)) < RECENT_TEXTS) return false;
  for (const each of recentCache.buffers.splice(0)) each.recent = undefined;
  if (recentCache.hits < recentCache.size) recentCache.skipCount = RECENT_TEXTS * 32;
  recentCache.size = recentCache.hits = 0;
  return false;
}

/** The hash table, shared by all buffers. Each slot holds a hash and the offset of its entry. */
let slots = new Int32Array(0);

function deduplicate(buffer: ValueBuffer): ValueBuffer {
  if (buffer.deduplicated) return buffer;
  const size = 2 ** Math.ceil(Math.log2(buffer.entries * 1.5 + 2));
  if (slots.length < size * 2) slots = new Int32Array(size * 2);
  const table = slots.fill(0, 0, size * 2);
  const bytes = buffer.bytes;
  const before = buffer.length;
  let kept = 0;
  let entries = 0;
  for (let end = 0; end < before;) {
    const start = end;
    const short = bytes[start] ?? 0;
    end = start + (short === LONG ? bytes.readUInt32LE(start + 1) : short);
    const hash = hashBytes(bytes, start, end);
    let slot = hash & (size - 1);
    let other = table[slot * 2 + 1] ?? 0;
    while (
      other !== 0 &&
      (table[slot * 2] !== hash ||
        compareBytes(bytes, start, end, bytes, other - 1, other - 1 + end - start) !== 0)
    ) {
      slot = (slot + 1) & (size - 1);
      other = table[slot * 2 + 1] ?? 0;
    }
    if (other !== 0) continue;
    table[slot * 2] = hash;
    table[slot * 2 + 1] = kept + 1;
    entries++;
    if (kept === start) kept = end;
    else for (let from = start; from < end;) bytes[kept++] = bytes[from++] ?? 0;
  }
  // If few duplicates were found, let the buffer grow more before looking again.
  buffer.limit = Math.max(MIN_DEDUPLICATION_BYTES, kept * (kept > before * 0.5 ? 16 : 4));
  buffer.length = kept;
  buffer.entries = entries;
  buffer.deduplicated = true;
  return buffer;
}

function add(buffer: ValueBuffer, value: Key | undefined): ValueBuffer {
  if (value === null || value === undefined) return buffer;
  if (typeof value === 'string' && buffer.entries > 16 && isRecent(buffer, value)) return buffer;
  const start = buffer.length;
  buffer.byte(0);
  writeKey(buffer, value);
  const size = buffer.length - start;
  if (size < LONG) buffer.bytes[start] = size;
  else {
    buffer.room(4).copyWithin(start + 5, start + 1, buffer.length);
    buffer.bytes[start] = LONG;
    buffer.bytes.writeUInt32LE(size + 4, start + 1);
    buffer.length += 4;
  }
  buffer.deduplicated = ++buffer.entries === 1;
  return buffer.length > buffer.limit ? deduplicate(buffer) : buffer;
}

const DISTINCT: Aggregator<unknown, number, ValueBuffer> = {
  anyOrder: true,
  create: () => new ValueBuffer(),
  add,
  merge: (buffer, other) => {
    buffer.copy(other.bytes, 0, other.length);
    buffer.entries += other.entries;
    buffer.deduplicated = false;
    return buffer.length > buffer.limit ? deduplicate(buffer) : buffer;
  },
  finish: (buffer) => deduplicate(buffer).entries,
  pack: (buffer) => [deduplicate(buffer).entries, buffer.bytes.subarray(0, buffer.length)],
  unpack: ([entries, bytes]: [number, Uint8Array]) => {
    const buffer = new ValueBuffer(0);
    buffer.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    buffer.length = bytes.length;
    buffer.entries = entries;
    buffer.limit = Math.max(MIN_DEDUPLICATION_BYTES, bytes.length * 16);
    return buffer;
  },
};

/** Counts the different values exactly, leaving out null. They may be anything that a key may be. */
export function distinct(): Aggregator<Key | undefined, number>;
export function distinct(values: Iterable<Key | undefined>): number;
export function distinct<V = Open>(pick: (value: V) => Key | undefined): Aggregator<V, number>;
export function distinct(source?: unknown): unknown {
  return over(DISTINCT, source);
}
