/**
 * A record is three 32-bit offsets from its own start (the end of its key, of its sort key, and of
 * its value), and then those three parts.
 */
import { compareBytes } from '../codec/bytes.js';

export const HEADER = 12;
export const [KEY_END, SORT_END, RECORD_END] = [0, 4, 8];

export function field(bytes: Uint8Array, record: number, which: number): number {
  const at = record + which;
  return (
    record +
    ((bytes[at] ?? 0) |
      ((bytes[at + 1] ?? 0) << 8) |
      ((bytes[at + 2] ?? 0) << 16) |
      ((bytes[at + 3] ?? 0) << 24))
  );
}

const FEW = 24;
const counts = new Int32Array(257);

/**
 * Sorts a range of records' offsets by key and sort key, a byte at a time from the first. Equal
 * records keep their order, which is what gives a reducer its values in the order of the input.
 */
export function sortRecords(
  bytes: Uint8Array,
  order: Int32Array,
  spare: Int32Array,
  first: number,
  last: number,
): void {
  const work = [first, last, HEADER];
  while (work.length > 0) {
    const depth = work.pop() ?? 0;
    const end = work.pop() ?? 0;
    const start = work.pop() ?? 0;
    if (end - start < 2) continue;
    // No key is the start of another, so where one has ended, all in its bucket have.
    const lead = order[start] ?? 0;
    if (lead + depth >= field(bytes, lead, SORT_END)) continue;
    if (end - start <= FEW) {
      insertionSort(bytes, order, start, end, depth);
      continue;
    }

    counts.fill(0);
    for (let n = start; n < end; n++) {
      const slot = (bytes[(order[n] ?? 0) + depth] ?? 0) + 1;
      counts[slot] = (counts[slot] ?? 0) + 1;
    }
    if (counts[(bytes[lead + depth] ?? 0) + 1] === end - start) {
      work.push(start, end, depth + 1);
      continue;
    }
    counts[0] = start;
    for (let byte = 1; byte <= 256; byte++) {
      const [from, size] = [counts[byte - 1] ?? 0, counts[byte] ?? 0];
      counts[byte] = from + size;
      if (size > 1) work.push(from, from + size, depth + 1);
    }
    for (let n = start; n < end; n++) {
      const record = order[n] ?? 0;
      const byte = bytes[record + depth] ?? 0;
      const to = counts[byte] ?? 0;
      spare[to] = record;
      counts[byte] = to + 1;
    }
    order.set(spare.subarray(start, end), start);
  }
}

function insertionSort(
  bytes: Uint8Array,
  order: Int32Array,
  start: number,
  end: number,
  depth: number,
): void {
  for (let n = start + 1; n < end; n++) {
    const record = order[n] ?? 0;
    const recordEnd = field(bytes, record, SORT_END);
    let to = n;
    for (; to > start; to--) {
      const other = order[to - 1] ?? 0;
      if (
        compareBytes(
          bytes,
          other + depth,
          field(bytes, other, SORT_END),
          bytes,
          record + depth,
          recordEnd,
        ) <= 0
      )
        break;
      order[to] = other;
    }
    order[to] = record;
  }
}
