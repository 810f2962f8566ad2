/**
 * Parquet's mix of repeated and bit-packed runs, for dictionary indices and definition levels.
 * hyparquet has one too; this is several times as fast, because it fills only an `Int32Array`.
 */
export function readHybrid(page: Uint8Array, start: number, width: number, out: Int32Array): void {
  const view = new DataView(page.buffer, page.byteOffset, page.length);
  const mask = 2 ** width - 1;
  let at = start;
  let filled = 0;
  while (filled < out.length) {
    let header = 0;
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = view.getUint8(at++);
      header |= (byte & 127) << shift;
    }
    if ((header & 1) === 0) {
      let value = 0;
      for (let bit = 0; bit < width; bit += 8) value |= view.getUint8(at++) << bit;
      out.fill(value, filled, (filled += header >>> 1));
      continue;
    }
    const end = Math.min(out.length, filled + (header >>> 1) * 8);
    const next = at + (header >>> 1) * width;
    let bit = 0;
    // One 32-bit read covers a value of up to 25 bits, wherever in a byte it starts.
    if (width <= 25 && next + 4 <= page.length) {
      for (; filled < end; bit += width)
        out[filled++] = (view.getInt32(at + (bit >>> 3), true) >>> (bit & 7)) & mask;
    }
    for (; filled < end; bit += width) {
      let value = 0;
      for (let byte = (bit + width - 1) >> 3; byte >= bit >>> 3; byte--)
        value = value * 256 + view.getUint8(at + byte);
      out[filled++] = Math.floor(value / (1 << (bit & 7))) & mask;
    }
    at = next;
  }
}
