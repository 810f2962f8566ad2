/**
 * An exact distinct count. Values are appended as bytes, and repeats are weeded out only when the
 * buffer has grown. That keeps a set off the heap and its hash table in the cache, and it crosses
 * the shuffle as it is.
 */
import { compareBytes, hashBytes, Writer } from '../codec/bytes.js';
import { writeKey, type Key } from '../codec/key.js';
import { over, type Aggregator, type Open } from './aggregator.js';

const FIRST_WEEDING = 16_384;
/** An entry starts with its length: one byte, or this byte and four more. */
const LONG = 255;

class Bag extends Writer {
  entries = 0;
  limit = FIRST_WEEDING;
  /** No entry is repeated. */
  weeded = true;
  /** Texts that were added lately. */
  recent: Set<string> | undefined = undefined;
}

/**
 * Repeats tend to come close together, and a small `Set` drops them before they are encoded. All
 * bags share one allowance, and where it catches little the filter rests for a while.
 */
const filter = { bags: [] as Bag[], size: 0, hits: 0, resting: 0 };
const RECENT_TEXTS = 1 << 16;

function isRecent(bag: Bag, text: string): boolean {
  if (filter.resting > 0) {
    filter.resting--;
    return false;
  }
  if (bag.recent?.has(text)) {
    filter.hits++;
    return true;
  }
  if (!bag.recent) filter.bags.push(bag);
  (bag.recent ??= new Set()).add(text);
  // Long texts use the allowance up sooner, which bounds its memory.
  if ((filter.size += 1 + (text.length >> 6)) < RECENT_TEXTS) return false;
  for (const each of filter.bags.splice(0)) each.recent = undefined;
  if (filter.hits < filter.size) filter.resting = RECENT_TEXTS * 32;
  filter.size = filter.hits = 0;
  return false;
}

/** For each slot, a hash and where its entry starts. Every bag shares it. */
let slots = new Int32Array(0);

function weed(bag: Bag): Bag {
  if (bag.weeded) return bag;
  const size = 2 ** Math.ceil(Math.log2(bag.entries * 1.5 + 2));
  if (slots.length < size * 2) slots = new Int32Array(size * 2);
  const [table, bytes, before] = [slots.fill(0, 0, size * 2), bag.bytes, bag.length];
  let [kept, entries] = [0, 0];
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
  // Weeding that found little is put off for longer.
  bag.limit = Math.max(FIRST_WEEDING, kept * (kept > before * 0.5 ? 16 : 4));
  [bag.length, bag.entries, bag.weeded] = [kept, entries, true];
  return bag;
}

function add(bag: Bag, value: Key | undefined): Bag {
  if (value === null || value === undefined) return bag;
  if (typeof value === 'string' && bag.entries > 16 && isRecent(bag, value)) return bag;
  const start = bag.length;
  bag.byte(0);
  writeKey(bag, value);
  const size = bag.length - start;
  if (size < LONG) bag.bytes[start] = size;
  else {
    bag.room(4).copyWithin(start + 5, start + 1, bag.length);
    bag.bytes[start] = LONG;
    bag.bytes.writeUInt32LE(size + 4, start + 1);
    bag.length += 4;
  }
  bag.weeded = ++bag.entries === 1;
  return bag.length > bag.limit ? weed(bag) : bag;
}

const DISTINCT: Aggregator<unknown, number, Bag> = {
  anyOrder: true,
  create: () => new Bag(),
  add,
  merge: (bag, other) => {
    bag.copy(other.bytes, 0, other.length);
    bag.entries += other.entries;
    bag.weeded = false;
    return bag.length > bag.limit ? weed(bag) : bag;
  },
  finish: (bag) => weed(bag).entries,
  pack: (bag) => [weed(bag).entries, bag.bytes.subarray(0, bag.length)],
  unpack: ([entries, bytes]: [number, Uint8Array]) => {
    const bag = new Bag(0);
    bag.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    [bag.length, bag.entries, bag.limit] = [
      bytes.length,
      entries,
      Math.max(FIRST_WEEDING, bytes.length * 16),
    ];
    return bag;
  },
};

/** Counts the different values exactly, leaving out null. They may be anything that a key may be. */
export function distinct(): Aggregator<Key | undefined, number>;
export function distinct(values: Iterable<Key | undefined>): number;
export function distinct<V = Open>(pick: (value: V) => Key | undefined): Aggregator<V, number>;
export function distinct(source?: unknown): unknown {
  return over(DISTINCT, source);
}
