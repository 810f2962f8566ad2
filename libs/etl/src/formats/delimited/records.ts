/**
 * Reads delimited text a row at a time. DuckDB reads ordinary files; this is for what neither it
 * nor papaparse tells: each row's line and raw text, and which cells had quotes to keep their
 * padding. It also takes mixed line ends, and a malformed row costs only itself.
 */
import { MwError } from '@mw/partitioned-store';
import { LIMITS, overLimit } from '../../limits.js';
import type { TextRecord } from '../batch.js';
import type { Header } from './choose-header.js';

/** What files with one separator still differ in. */
export interface Dialect {
  /** Inside quotes, `\"` is a quote and `\\` is a backslash. */
  readonly backslash?: boolean;
  /** `""` is NULL, and not empty text. */
  readonly quotedNulls?: boolean;
  /** As in a W3C log, any line that starts with `#` is a comment, and `-` is NULL. */
  readonly extendedLog?: boolean;
}

type Layout = Header & Dialect;

/** The comment that names a W3C log's fields. */
export const FIELDS_LINE = /^#Fields(?::|\t)(.*)$/i;

/** Between spaces, logs keep a time such as `[06/Feb/2026:00:00:38 +0000]` together by brackets. */
export const BRACKETED_TIME = /\[(\d\d\/\w{3}\/\d{4}:[\d:.]+ [+-]\d{4})\]/;
const TIME_HERE = new RegExp(BRACKETED_TIME, 'y');

interface Scanned {
  readonly cells: string[];
  readonly emptyTexts?: number[];
  readonly end: number;
  readonly fault?: string;
}

const BREAKS = /\r\n|\n|\r/g;

/** Yields the rows below the header, in batches. Rows with nothing in them are left out. */
export async function* readRecords(
  chunks: Iterable<string> | AsyncIterable<string>,
  layout: Layout,
  file: string,
): AsyncGenerator<TextRecord[]> {
  const { headerLine, extendedLog } = layout;
  const fit = fitter(layout);
  let text = '';
  let line = 1;

  const drain = (final: boolean) => {
    const records: TextRecord[] = [];
    let at = 0;
    while (at < text.length) {
      const isComment = extendedLog === true && text[at] === '#';
      const row: Scanned | undefined =
        line <= headerLine || isComment
          ? { cells: [], end: lineEnd(text, at) }
          : scan(text, at, layout, final);
      if ((row?.end ?? text.length) - at > LIMITS.rowLength)
        throw overLimit('rowLength', file, line);
      // The row may go on in the next chunk, and so may a CRLF.
      if (!row || (!final && row.end >= text.length - 1)) break;
      const raw = text.slice(at, row.end);
      if (isComment) checkFields(raw, layout, file, line);
      if (row.fault ?? row.cells.some((cell) => /[^ ]/.test(cell)))
        records.push({ line, raw, ...fit(row) });
      line += 1 + (raw.match(BREAKS)?.length ?? 0);
      at = row.end + (text.startsWith('\r\n', row.end) ? 2 : 1);
    }
    text = text.slice(at);
    return records;
  };

  for await (const chunk of chunks) {
    text += chunk;
    yield drain(false);
  }
  yield drain(true);
}

/** A server writes its comments again when it restarts, perhaps with other fields. */
function checkFields(comment: string, { header }: Layout, file: string, line: number): void {
  const fields = FIELDS_LINE.exec(comment)?.[1]?.trim().split(/\s+/);
  if (!fields || fields.join() === header.join()) return;
  throw new MwError('BAD_FILE', 'the log changes its fields here', {
    file,
    line,
    hint: 'Split it into two files at this line.',
  });
}

/** Empty cells past the last named column may be there or not. A short row keeps its cells. */
function fitter({ header, extendedLog }: Layout) {
  const named = header.findLastIndex((name) => name !== '') + 1;
  return ({ cells: written, emptyTexts, fault }: Scanned) => {
    const cells = extendedLog ? written.map((cell) => (cell === '-' ? '' : cell)) : written;
    if (fault) return { cells: [], fault };
    if (cells.length === header.length) return { cells, emptyTexts };
    if (cells.length < named || cells.slice(header.length).some((cell) => cell !== '')) {
      const fields = `${cells.length} field${cells.length === 1 ? '' : 's'}`;
      return {
        cells: cells.length < named ? cells : [],
        emptyTexts,
        fault: `${fields}, where the header has ${named}`,
      };
    }
    return { cells: header.map((_, field) => cells[field] ?? ''), emptyTexts };
  };
}

const LINE_END = /[\r\n]|$/g;

function lineEnd(text: string, from: number): number {
  LINE_END.lastIndex = from;
  return LINE_END.exec(text)?.index ?? text.length;
}

const skipSpaces = (text: string, from: number, delimiter: string) => {
  let at = from;
  while (text[at] === ' ' && delimiter !== ' ') at++;
  return at;
};

function unpad(cell: string): string {
  let end = cell.length;
  while (cell[end - 1] === ' ') end--;
  return cell.slice(skipSpaces(cell, 0, ''), end);
}

/** Where the quotes that open at `open` close, or -1. */
function closingQuote(text: string, open: number, backslash: boolean): number {
  for (let at = text.indexOf('"', open + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (backslash && text[at - 1 - slashes] === '\\') slashes++;
    if (slashes % 2 === 1) continue;
    if (text[at + 1] !== '"') return at;
    at++;
  }
  return -1;
}

const unescape = (cell: string, backslash: boolean) =>
  backslash ? cell.replace(/\\(["\\])|"(")/g, '$1$2') : cell.replaceAll('""', '"');

/** The row that starts at `start`, or undefined if a quote in it may close in the next chunk. */
function scan(text: string, start: number, layout: Layout, final: boolean): Scanned | undefined {
  const { delimiter, backslash = false, quotedNulls } = layout;
  const firstEnd = lineEnd(text, start);
  const first = text.slice(start, firstEnd);
  const timed = delimiter === ' ' && first.includes('[');
  if (!timed && !first.includes('"'))
    return { cells: first.split(delimiter).map(unpad), end: firstEnd };

  // A stray quote would swallow the good rows after it, so a fault covers the first line only.
  const faulty = (fault: string) => ({ cells: [], end: firstEnd, fault });
  const cells: string[] = [];
  let emptyTexts: number[] | undefined;
  for (let at = start, end = firstEnd; ; at += delimiter.length) {
    at = skipSpaces(text, at, delimiter);
    TIME_HERE.lastIndex = at;
    const time = timed ? TIME_HERE.exec(text)?.[1] : undefined;
    if (time !== undefined || text[at] === '"') {
      const close = time ? at + time.length + 1 : closingQuote(text, at, backslash);
      if (close < 0) return final ? faulty('a quote is opened and never closed') : undefined;
      if (close === at + 1 && !quotedNulls) (emptyTexts ??= []).push(cells.length);
      cells.push(unescape(text.slice(at + 1, close), backslash));
      at = skipSpaces(text, close + 1, delimiter);
      if (at > end) end = lineEnd(text, at);
      if (at < end && !text.startsWith(delimiter, at))
        return faulty('text follows a closing quote');
    } else {
      const from = at;
      while (at < end && !text.startsWith(delimiter, at)) at++;
      cells.push(unpad(text.slice(from, at)));
    }
    if (at >= end) return { cells, emptyTexts, end };
  }
}
