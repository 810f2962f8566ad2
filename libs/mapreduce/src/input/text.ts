/** Decodes text files, reads their lines, and finds where they can be split. */
import { closeSync, createReadStream, openSync, readSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { MwError } from '@mw/partitioned-store';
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

const isGzip = (start: Uint8Array) => start[0] === 0x1f && start[1] === 0x8b;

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
  const chunks =
    start === 0 && isGzip(bytesAt(path, 0, 2))
      ? pipeline(packed, createGunzip({ chunkSize: CHUNK }), () => undefined)
      : packed;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (chunk?: Buffer) => {
    const encoding = (start === 0 && chunk ? getBOMEncoding(chunk) : null) ?? 'utf-8';
    decoder ??= new TextDecoder(encoding, { fatal: true, ignoreBOM: start > 0 });
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch (cause) {
      throw new MwError('BAD_ENCODING', `the file is not ${decoder.encoding.toUpperCase()} text`, {
        cause,
      });
    }
  };
  for await (const chunk of chunks as AsyncIterable<Buffer>) yield decode(chunk);
  yield decode();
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
 * Finds offsets where rows start, about `size` bytes apart. Gzip and UTF-16 files can't be split.
 * @param delimiter Set for CSV, where a line break inside quotes does not end a row.
 */
export function findCuts({ path, end }: Split, size: number, delimiter?: string): number[] {
  const start = bytesAt(path, 0, 4);
  if (isGzip(start) || (getBOMEncoding(start) ?? 'utf-8') !== 'utf-8') return [];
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
