import { randomUUID } from 'node:crypto';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writer } from '../codec/bytes.js';

/** Sorted records in a range of a file. */
export interface Segment {
  readonly path: string;
  readonly start: number;
  readonly end: number;
  readonly records: number;
}

const BLOCK = 1 << 20;

/** A file of segments, written one after another. */
export class RunFile {
  readonly #path: string;
  readonly #descriptor: number;
  readonly #block = new Writer(1 << 16);
  #start = 0;
  #end = 0;
  #records = 0;

  constructor(folder: string) {
    this.#path = join(folder, `${randomUUID()}.run`);
    this.#descriptor = openSync(this.#path, 'wx');
  }

  add(bytes: Uint8Array, start: number, end: number): void {
    this.#end += end - start;
    this.#records++;
    if (this.#block.length + end - start > BLOCK) this.#flush();
    if (end - start > BLOCK) writeFileSync(this.#descriptor, bytes.subarray(start, end));
    else this.#block.copy(bytes, start, end);
  }

  endSegment(): Segment {
    const segment = {
      path: this.#path,
      start: this.#start,
      end: this.#end,
      records: this.#records,
    };
    [this.#start, this.#records] = [this.#end, 0];
    return segment;
  }

  close(): void {
    try {
      this.#flush();
    } finally {
      closeSync(this.#descriptor);
    }
  }

  #flush(): void {
    writeFileSync(this.#descriptor, this.#block.bytes.subarray(0, this.#block.length));
    this.#block.length = 0;
  }
}
