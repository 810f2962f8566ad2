/** Reads a column that is not nested. Dictionary values are converted once, not once a row. */
import { isAscii } from 'node:buffer';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { isText, type Conversion } from './exact.js';
import { readHybrid } from './hybrid.js';

/** One column of a batch. Row `n` has `values[indices[n]]`. */
export interface Vector {
  readonly values: readonly unknown[];
  readonly indices: Int32Array;
}

export type Decoder = Parameters<typeof readDataPage>[2];

export const readerOf = (bytes: Uint8Array, offset = 0) => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset,
});

export function readFlatColumn(
  chunk: Uint8Array,
  rows: number,
  decoder: Decoder,
  convert: Conversion | undefined,
): Vector {
  const { element, codec, compressors, type } = decoder;
  const optional = element.repetition_type !== 'REQUIRED';
  const indices = new Int32Array(rows);
  // The dictionary comes first, so that its indices serve as they are.
  const values: unknown[] = [];
  let nullIndex = -1;

  const append = (physical: ArrayLike<unknown>) => {
    for (let n = 0; n < physical.length; n++)
      values.push(convert ? convert(physical[n] as never) : physical[n]);
  };
  const appendPlain = (page: Uint8Array, start: number, count: number) => {
    if (isText(element)) appendTexts(page, start, count, values);
    else append(readPlain(readerOf(page, start), type, count, element.type_length));
  };

  const reader = readerOf(chunk);
  for (let filled = 0; filled < rows;) {
    const header = parquetHeader(reader);
    const packed = chunk.subarray(reader.offset, (reader.offset += header.compressed_page_size));
    const unpack = () => decompressPage(packed, header.uncompressed_page_size, codec, compressors);
    if (header.dictionary_page_header) {
      appendPlain(unpack(), 0, header.dictionary_page_header.num_values);
      if (values.length * 16 < rows) values.forEach((value, n) => (values[n] = intern(value)));
    }
    const facts = header.data_page_header ?? header.data_page_header_v2;
    if (!facts) continue;

    const target = indices.subarray(filled, (filled += facts.num_values));
    const [first, indexed] = [values.length, facts.encoding.endsWith('_DICTIONARY')];
    let levels: ArrayLike<number> | undefined;
    let present = target.length;
    if (header.data_page_header && (indexed || facts.encoding === 'PLAIN')) {
      const page = unpack();
      const start = optional ? 4 + readerOf(page).view.getUint32(0, true) : 0;
      if (optional && !isOneRunOfOnes(page, start, present)) {
        const read = new Int32Array(present);
        readHybrid(page, 4, 1, read);
        present = 0;
        for (const level of read) present += level;
        levels = read;
      }
      if (indexed) readHybrid(page, start + 1, page[start] ?? 0, target.subarray(0, present));
      else appendPlain(page, start, present);
    } else {
      const page = header.data_page_header
        ? readDataPage(unpack(), header.data_page_header, decoder)
        : readDataPageV2(packed, header, decoder);
      [levels, present] = [page.definitionLevels, page.dataPage.length];
      if (indexed) target.set(page.dataPage as number[]);
      else append(page.dataPage);
    }

    if (!indexed) for (let n = 0; n < present; n++) target[n] = first + n;
    if (!levels || present === target.length) continue;
    if (nullIndex < 0) nullIndex = values.push(null) - 1;
    // Backwards, so that spreading the indices over the NULLs overwrites none still needed.
    for (let n = target.length - 1; n >= 0; n--)
      target[n] = levels[n] ? (target[--present] ?? 0) : nullIndex;
  }
  return { values, indices };
}

/** V8 keeps one copy of a text that has been a property name, and compares those by address. */
function intern(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const holder = Object.create(null) as Record<string, true>;
  holder[value] = true;
  return Object.keys(holder)[0];
}

/** Whether a page's levels say in one run that it has no NULL, as they mostly do. */
function isOneRunOfOnes(page: Uint8Array, end: number, count: number): boolean {
  let [header, at] = [0, 4];
  for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
    byte = page[at++] ?? 0;
    header |= (byte & 127) << shift;
  }
  return header === count * 2 && at + 1 === end && page[at] === 1;
}

function appendTexts(page: Uint8Array, start: number, count: number, values: unknown[]): void {
  const bytes = Buffer.from(page.buffer, page.byteOffset + start, page.length - start);
  // Cutting one string is far cheaper than decoding many, and in ASCII the offsets are the same.
  const whole = bytes.length < 2 ** 28 && isAscii(bytes) ? bytes.toString('latin1') : undefined;
  for (let n = 0, at = 0; n < count; n++) {
    const from = at + 4;
    at = from + bytes.readUInt32LE(at);
    values.push(whole === undefined ? bytes.toString('utf8', from, at) : whole.substring(from, at));
  }
}
