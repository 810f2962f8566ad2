/** A streaming merge of sorted segments. Equal records come in the order of their segments. */
import { closeSync, openSync, readSync } from 'node:fs';
import { compareBytes, Reader, Writer } from '../codec/bytes.js';
import { readKey, type Key } from '../codec/key.js';
import { readValue } from '../codec/value.js';
import { field, HEADER, KEY_END, RECORD_END, SORT_END } from './radix.js';
import { RunFile, type Segment } from './run-file.js';

/** With more segments than this, some are merged first, to bound open files and buffers. */
const FAN_IN = 64;
const BLOCK = 1 << 17;

/** Stands on one record of a segment. */
class Cursor extends Reader {
  start = 0;
  sortEnd = 0;
  end = 0;
  #filled = 0;
  #position: number;
  readonly #descriptor: number;

  constructor(
    private readonly segment: Segment,
    readonly rank: number,
  ) {
    super(Buffer.allocUnsafe(Math.min(BLOCK, segment.end - segment.start)));
    this.#position = segment.start;
    this.#descriptor = openSync(segment.path, 'r');
  }

  advance(): boolean {
    this.start = this.end;
    if (this.start === this.#filled && this.#position === this.segment.end) return false;
    this.#need(HEADER);
    this.#need(field(this.bytes, this.start, RECORD_END) - this.start);
    this.sortEnd = field(this.bytes, this.start, SORT_END);
    this.end = field(this.bytes, this.start, RECORD_END);
    return true;
  }

  precedes(other: Cursor): boolean {
    const order = compareBytes(
      this.bytes,
      this.start + HEADER,
      this.sortEnd,
      other.bytes,
      other.start + HEADER,
      other.sortEnd,
    );
    return (order || this.rank - other.rank) < 0;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #need(size: number): void {
    if (this.start + size <= this.#filled) return;
    // A buffer grown for one large record is given up again.
    const wanted = Math.max(size, Math.min(this.bytes.length, BLOCK));
    const target = wanted === this.bytes.length ? this.bytes : Buffer.allocUnsafe(wanted);
    const kept = this.bytes.copy(target, 0, this.start, this.#filled);
    const length = Math.min(target.length - kept, this.segment.end - this.#position);
    const read = readSync(this.#descriptor, target, kept, length, this.#position);
    if (kept + read < size) throw new Error(`the spill file ${this.segment.path} is cut short`);
    [this.bytes, this.start, this.#filled] = [target, 0, kept + read];
    this.#position += read;
  }
}

/** Walks the records of many segments in order, a key at a time. */
export class Merge {
  /** A binary heap. Its top stands on the next record. */
  readonly #heap: Cursor[] = [];
  readonly #key = new Writer();

  /** @param onRecord Called for each record that is passed, as a sign of life. */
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
    while (this.hasValue()) this.#advance();
    const top = this.#heap[0];
    if (!top) return false;
    this.#key.length = 0;
    this.#key.copy(top.bytes, top.start + HEADER, field(top.bytes, top.start, KEY_END));
    return true;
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
      if (second?.precedes(first)) [first, child] = [second, child + 1];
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
