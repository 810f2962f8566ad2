import { randomUUID } from 'node:crypto';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { viewOf } from '../codec/bytes.js';
import { totalOf } from '../run/statistics.js';
import { field, HEADER, KEY_END, SORT_END } from './radix.js';

/** Sorted records in a range of a file. */
export interface Segment {
  readonly path: string;
  readonly start: number;
  readonly end: number;
  readonly records: number;
  /** An even sample of its records, if one was asked for. */
  readonly marks?: readonly Mark[];
}

/** A sampled record. */
export interface Mark {
  /** The bytes of its key and sort key, as text that sorts as they do. */
  readonly id: string;
  readonly keyLength: number;
  /** Where it starts in the file, and its number in the segment. */
  readonly offset: number;
  readonly index: number;
}

export const bytesIn = (segments: readonly Segment[]): number =>
  totalOf(segments, ({ start, end }) => end - start);
export const recordsIn = (segments: readonly Segment[]): number =>
  totalOf(segments, ({ records }) => records);

/** Samples stay in memory, so a record with a longer key is passed over. */
const MAX_MARK_BYTES = 1024;

const BLOCK = 1 << 18;
/** Up to this many bytes, a loop is quicker than a call into native code. */
const SHORT = 256;

/** A file of segments, written one after another. */
export class RunFile {
  readonly #path: string;
  readonly #descriptor: number;
  readonly #block = Buffer.allocUnsafe(BLOCK + 4);
  readonly #into = viewOf(this.#block);
  #filled = 0;
  #source = { bytes: this.#block as Buffer, view: this.#into };
  #start = 0;
  #end = 0;
  #records = 0;

  #marks: Mark[] = [];
  #nextMark = 0;

  /** @param stride The bytes from one sample to the next. */
  constructor(
    folder: string,
    private readonly stride?: number,
  ) {
    this.#path = join(folder, `${randomUUID()}.run`);
    this.#descriptor = openSync(this.#path, 'wx');
  }

  add(bytes: Buffer, start: number, end: number): void {
    if (this.stride !== undefined && this.#end >= this.#nextMark)
      this.#mark(bytes, start, this.stride);
    this.#end += end - start;
    this.#records++;
    if (this.#filled + end - start > BLOCK) this.#flush();
    if (end - start > BLOCK) return writeFileSync(this.#descriptor, bytes.subarray(start, end));
    if (end - start > SHORT || end + 4 > bytes.length)
      bytes.copy(this.#block, this.#filled, start, end);
    else {
      if (this.#source.bytes !== bytes) this.#source = { bytes, view: viewOf(bytes) };
      const { view } = this.#source;
      const into = this.#into;
      for (let from = start, to = this.#filled; from < end; from += 4, to += 4)
        into.setInt32(to, view.getInt32(from, true), true);
    }
    this.#filled += end - start;
  }

  endSegment(): Segment {
    const segment = {
      path: this.#path,
      start: this.#start,
      end: this.#end,
      records: this.#records,
      marks: this.stride === undefined ? undefined : this.#marks,
    };
    this.#start = this.#end;
    this.#nextMark = 0;
    this.#records = 0;
    this.#marks = [];
    return segment;
  }

  close(): void {
    try {
      this.#flush();
    } finally {
      closeSync(this.#descriptor);
    }
  }

  #mark(bytes: Buffer, record: number, stride: number): void {
    const from = record + HEADER;
    const to = field(bytes, record, SORT_END);
    if (to - from > MAX_MARK_BYTES) return;
    const id = bytes.toString('latin1', from, to);
    const keyLength = field(bytes, record, KEY_END) - from;
    this.#marks.push({ id, keyLength, offset: this.#end, index: this.#records });
    this.#nextMark = this.#end + stride;
  }

  #flush(): void {
    writeFileSync(this.#descriptor, this.#block.subarray(0, this.#filled));
    this.#filled = 0;
  }
}
