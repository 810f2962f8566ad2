import { closeSync, openSync, readSync } from 'node:fs';
import { compareBytes, Reader } from '../codec/bytes.js';
import { field, HEADER, RECORD_END, SORT_END } from './radix.js';
import type { Segment } from './run-file.js';

const BLOCK = 1 << 17;

/** Reads a segment one record at a time. */
export class Cursor extends Reader {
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

  isBefore(id: Uint8Array): boolean {
    return compareBytes(this.bytes, this.start + HEADER, this.sortEnd, id, 0, id.length) < 0;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #need(size: number): void {
    if (this.start + size <= this.#filled) return;
    // If the buffer grew for one large record, shrink it again.
    const wanted = Math.max(size, Math.min(this.bytes.length, BLOCK));
    const target = wanted === this.bytes.length ? this.bytes : Buffer.allocUnsafe(wanted);
    const kept = this.bytes.copy(target, 0, this.start, this.#filled);
    const length = Math.min(target.length - kept, this.segment.end - this.#position);
    const read = readSync(this.#descriptor, target, kept, length, this.#position);
    if (kept + read < size) throw new Error(`the spill file ${this.segment.path} is cut short`);
    this.bytes = target;
    this.start = 0;
    this.#filled = kept + read;
    this.#position += read;
  }
}
