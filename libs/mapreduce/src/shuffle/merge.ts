/** A streaming merge of sorted segments. Equal records come in the order of their segments. */
import { compareBytes, Reader, Writer } from '../codec/bytes.js';
import { readKey, type Key } from '../codec/key.js';
import { readValue } from '../codec/value.js';
import { Cursor } from './cursor.js';
import { field, HEADER, KEY_END } from './radix.js';
import { RunFile, type Segment } from './run-file.js';

/** With more segments than this, some are merged first, to bound open files and buffers. */
const FAN_IN = 64;

/** Walks the records of many segments in order, a key at a time. */
export class Merge {
  /** A binary heap. The cursor at its top points to the next record. */
  readonly #heap: Cursor[] = [];
  readonly #key = new Writer();
  #passed = 0;

  /** @param onRecord Called for each record, to show that the task is making progress. */
  constructor(
    segments: readonly Segment[],
    folder: string,
    private readonly onRecord: () => void = () => undefined,
  ) {
    let left = segments.filter(({ records }) => records > 0);
    while (left.length > FAN_IN) {
      const groups = Array.from({ length: Math.ceil(left.length / FAN_IN) }, (_, n) =>
        left.slice(n * FAN_IN, (n + 1) * FAN_IN),
      );
      left = groups.map((group) => new Merge(group, folder, onRecord).#drainInto(folder));
    }
    for (const [rank, segment] of left.entries()) {
      const cursor = new Cursor(segment, rank);
      this.#heap.push(cursor);
      cursor.advance();
    }
    this.#heap.sort((a, b) => (a.precedes(b) ? -1 : 1));
  }

  /** Moves to the next key, past any values of the last that were not read. False at the end. */
  nextKey(): boolean {
    this.skipValues();
    const top = this.#heap[0];
    if (!top) return false;
    this.#key.length = this.#passed = 0;
    this.#key.copy(top.bytes, top.start + HEADER, field(top.bytes, top.start, KEY_END));
    return true;
  }

  /** Skips the key's remaining values, and returns its total number of values. */
  skipValues(): number {
    while (this.hasValue()) this.#advance();
    return this.#passed;
  }

  key(): Key {
    return readKey(new Reader(this.#key.bytes));
  }

  hasValue(): boolean {
    const top = this.#heap[0];
    const { bytes, length } = this.#key;
    return (
      top !== undefined &&
      compareBytes(
        top.bytes,
        top.start + HEADER,
        field(top.bytes, top.start, KEY_END),
        bytes,
        0,
        length,
      ) === 0
    );
  }

  takeValue(): unknown {
    const top = this.#heap[0];
    if (!top) return undefined;
    top.at = top.sortEnd;
    const value = readValue(top);
    this.#advance();
    return value;
  }

  close(): void {
    for (const cursor of this.#heap.splice(0)) cursor.close();
  }

  #advance(): void {
    this.onRecord();
    this.#passed++;
    const heap = this.#heap;
    let moving = heap[0];
    if (moving && !moving.advance()) {
      moving.close();
      moving = heap.pop();
      if (heap.length === 0) return;
    }
    if (!moving) return;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = at * 2 + 1) {
      let first = heap[child] as Cursor;
      const second = child + 1 < heap.length ? heap[child + 1] : undefined;
      if (second?.precedes(first)) {
        first = second;
        child++;
      }
      if (!first.precedes(moving)) break;
      heap[at] = first;
    }
    heap[at] = moving;
  }

  #drainInto(folder: string): Segment {
    const file = new RunFile(folder);
    try {
      for (let top = this.#heap[0]; top; top = this.#heap[0]) {
        file.add(top.bytes, top.start, top.end);
        this.#advance();
      }
      return file.endSegment();
    } finally {
      file.close();
      this.close();
    }
  }
}
