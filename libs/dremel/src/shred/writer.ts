import { columnOf, type Column } from '../column.js';
import type { Field } from '../schema.js';
import type { Scalar } from '../values.js';

const NONE = new Uint8Array(0);

/** The (r, d) entries of one field so far, and a leaf's values. */
export class Writer {
  r = NONE;
  d = NONE;
  /** The number of entries. */
  version = 0;
  /** For lazy shredding: the parent's version as of this writer's last entry. */
  seen = 0;
  /** For eager shredding: the records that have an entry here. */
  records = 0;
  values: Scalar[] = [];
  readonly children: readonly Writer[];
  readonly byName: ReadonlyMap<string, Writer>;
  readonly required: readonly Writer[];

  constructor(readonly field: Field) {
    this.children = field.children.map((child) => new Writer(child));
    this.byName = new Map(this.children.map((child) => [child.field.name, child]));
    this.required = this.children.filter((child) => child.field.kind === 'required');
  }

  write(r: number, d: number): void {
    if (this.version === this.d.length) this.#grow(this.version + 1);
    this.r[this.version] = r;
    this.d[this.version++] = d;
  }

  /** Copies the parent's entries from `seen` up to `end`. In each, this field was absent. */
  catchUp(parent: Writer, end: number): void {
    const from = this.seen;
    const at = this.version;
    const version = at + end - from;
    if (version > this.d.length) this.#grow(version);
    if (end - from <= 16) {
      for (let n = 0; n < end - from; n++) {
        this.r[at + n] = parent.r[from + n] ?? 0;
        this.d[at + n] = parent.d[from + n] ?? 0;
      }
    } else {
      // The arrays start as zeros, so levels that can only be 0 need no copying.
      if (parent.field.maxR > 0) this.r.set(parent.r.subarray(from, end), at);
      if (parent.field.maxD > 0) this.d.set(parent.d.subarray(from, end), at);
    }
    this.version = version;
    this.seen = end;
  }

  /** Removes the last record's entries, back to the last one with r = 0. */
  dropLastRecord(): void {
    for (let r = 1; r > 0;) {
      const at = --this.version;
      r = this.r[at] ?? 0;
      if (this.d[at] === this.field.maxD) this.values.pop();
      this.r[at] = this.d[at] = 0;
    }
  }

  /** Returns the entries as a column, and empties the writer. */
  take(): Column {
    const { field, r, d, version, values } = this;
    Object.assign(this, { r: NONE, d: NONE, version: 0, seen: 0, records: 0, values: [] });
    return columnOf(field, r.subarray(0, version), d.subarray(0, version), values);
  }

  #grow(needed: number): void {
    const size = Math.max(32, needed * 2);
    const both = new Uint8Array(size * 2);
    both.set(this.r);
    both.set(this.d, size);
    this.r = both.subarray(0, size);
    this.d = both.subarray(size);
  }
}

/** A writer and all beneath it, parents first. */
export function everyWriter(writer: Writer): Writer[] {
  return [writer, ...writer.children.flatMap(everyWriter)];
}
