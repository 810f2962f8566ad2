/** A growing buffer to write into, and a position to read from. */

export class Writer {
  bytes: Buffer;
  length = 0;

  constructor(capacity = 64) {
    this.bytes = Buffer.allocUnsafe(capacity);
  }

  /** Makes room for `count` more bytes, and returns the buffer that has it. */
  room(count: number): Buffer {
    if (this.length + count > this.bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.bytes.length * 2, this.length + count));
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    return this.bytes;
  }

  byte(value: number): void {
    this.room(1)[this.length++] = value;
  }

  /** Writes an unsigned 32-bit integer as a varint. */
  size(value: number): void {
    const bytes = this.room(5);
    let left = value;
    for (; left >= 128; left >>>= 7) bytes[this.length++] = left | 128;
    bytes[this.length++] = left;
  }

  double(value: number): void {
    this.length = this.room(8).writeDoubleBE(value, this.length);
  }

  copy(source: Uint8Array, start = 0, end = source.length): void {
    const bytes = this.room(end - start);
    // A call into native code costs as much as a loop over some dozens of bytes.
    if (end - start > 48)
      bytes.set(new Uint8Array(source.buffer, source.byteOffset + start, end - start), this.length);
    else for (let from = start, to = this.length; from < end;) bytes[to++] = source[from++] ?? 0;
    this.length += end - start;
  }
}

export class Reader {
  constructor(
    public bytes: Buffer,
    public at = 0,
  ) {}

  byte(): number {
    return this.bytes[this.at++] ?? 0;
  }

  size(): number {
    let value = 0;
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = this.byte();
      value |= (byte & 127) << shift;
    }
    return value >>> 0;
  }

  double(): number {
    return this.bytes.readDoubleBE((this.at += 8) - 8);
  }
}

export const viewOf = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Compares two ranges of bytes lexicographically. */
export function compareBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): number {
  let i = aStart;
  let j = bStart;
  for (; i < aEnd && j < bEnd; i++, j++) {
    const gap = (a[i] ?? 0) - (b[j] ?? 0);
    if (gap !== 0) return gap;
  }
  return aEnd - i - (bEnd - j);
}

/** FNV-1a, with a last mix so that the low bits depend on every byte. */
export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] ?? 0), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return hash ^ (hash >>> 13);
}
