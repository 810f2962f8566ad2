/** Decodes text files, reads their lines, and finds where they can be split. */
import { closeSync, createReadStream, openSync, readSync } from 'node:fs';
import { MwError } from '@mw/partitioned-store';
import {
  compressionIn,
  decodeChunks,
  encodingOf,
  unpack,
} from '@mw/partitioned-store/files/internal';
import { countText } from '@mw/partitioned-store/text';
import type { Split } from './split.js';

const CHUNK = 1 << 18;
const LINE_FEED = 10;
const QUOTE = 34;

/** The most characters that one line or CSV row may have. */
export const MAX_LINE = 64_000_000;

export function tooLong(): MwError {
  return new MwError('OVER_LIMIT', `a row has over ${countText(MAX_LINE)} characters`);
}

function bytesAt(path: string, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  const descriptor = openSync(path, 'r');
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

export async function* readText({
  path,
  start,
  end,
}: Pick<Split, 'path' | 'start' | 'end'>): AsyncGenerator<string> {
  if (start >= end) return;
  const packed =
    end - start <= CHUNK
      ? [bytesAt(path, start, end - start)]
      : createReadStream(path, { start, end: end - 1, highWaterMark: CHUNK });
  const compression = start === 0 ? compressionIn(bytesAt(path, 0, 4)) : undefined;
  const chunks = compression ? unpack(packed, compression, { chunkSize: CHUNK }) : packed;
  yield* decodeChunks(chunks, { midFile: start > 0 });
}

export async function* readLines(split: Split): AsyncGenerator<string[]> {
  let rest = '';
  let afterReturn = false;
  for await (const chunk of readText(split)) {
    if (chunk === '') continue;
    const text = afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk;
    afterReturn = chunk.endsWith('\r');
    const lines = text.includes('\r') ? text.split(/\r\n|\n|\r/) : text.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    if (rest.length > MAX_LINE) throw tooLong();
    yield lines;
  }
  if (rest !== '') yield [rest];
}

/**
 * Finds offsets where rows start, about `size` bytes apart. Compressed and UTF-16 files can't be split.
 * @param delimiter Set for CSV, where a line break inside quotes does not end a row.
 */
export function findCuts({ path, end }: Split, size: number, delimiter?: string): number[] {
  const start = bytesAt(path, 0, 4);
  if (compressionIn(start) || encodingOf(start) !== 'utf-8') return [];
  const cuts: number[] = [];
  const opensAfter = [LINE_FEED, 13, delimiter?.charCodeAt(0), 0xbf];
  let target = size;
  let quoted = false;
  let closedAt = -2;
  let previous = LINE_FEED;

  // For plain lines, jump to each target offset. For CSV, quotes must be tracked from the start.
  for (let position = 0; target < end;) {
    if (delimiter === undefined) position = Math.max(position, target);
    const bytes = bytesAt(path, position, CHUNK);
    if (bytes.length === 0) break;
    let lineEnd = -1;
    for (let at = 0; at < bytes.length;) {
      const found = delimiter === undefined ? -1 : bytes.indexOf(QUOTE, at);
      const quote = found < 0 ? bytes.length : found;
      while (!quoted && target < position + quote) {
        const from = Math.max(at, target - position);
        if (lineEnd < from) lineEnd = (bytes.indexOf(LINE_FEED, from) + 1 || bytes.length + 1) - 1;
        if (lineEnd >= quote) break;
        cuts.push(position + lineEnd + 1);
        target = position + lineEnd + size;
      }
      if (found < 0) break;
      const before = quote > 0 ? bytes[quote - 1] : previous;
      const atMark = before === 0xbf && position + quote !== 3;
      if (quoted) {
        quoted = false;
        closedAt = position + quote;
      } else quoted = closedAt === position + quote - 1 || (opensAfter.includes(before) && !atMark);
      at = quote + 1;
    }
    previous = bytes.at(-1) ?? 0;
    position += bytes.length;
  }
  return cuts.filter((cut) => cut < end);
}
