/**
 * Reads delimited text a row at a time. DuckDB reads ordinary files; this is for what neither it
 * nor papaparse tells: each row's line and raw text, and which cells had quotes to keep their
 * padding. It also takes mixed line ends, and a malformed row costs only itself.
 */
import type { TextRecord } from '../batch.js';
import { LIMITS, overLimit } from '../limits.js';
import type { Layout } from './layout.js';

interface Scanned {
  readonly cells: string[];
  readonly end: number;
  readonly fault?: string;
}

const BREAKS = /\r\n|\n|\r/g;

/** Yields the rows below the header, in batches. Rows with nothing in them are left out. */
export async function* readRecords(
  chunks: AsyncIterable<string>,
  layout: Layout,
  file: string,
): AsyncGenerator<TextRecord[]> {
  const { delimiter, headerLine } = layout;
  const fit = fitter(layout);
  let [text, line] = ['', 1];

  const drain = (final: boolean) => {
    const records: TextRecord[] = [];
    let at = 0;
    while (at < text.length) {
      const row =
        line <= headerLine
          ? { cells: [], end: lineEnd(text, at) }
          : scan(text, at, delimiter, final);
      if ((row?.end ?? text.length) - at > LIMITS.rowLength)
        throw overLimit('rowLength', file, line);
      // The row may go on in the next chunk, and so may a CRLF.
      if (!row || (!final && row.end >= text.length - 1)) break;
      const raw = text.slice(at, row.end);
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

/** Empty cells past the last named column may be there or not. A short row keeps its cells. */
function fitter({ header }: Layout) {
  const named = header.findLastIndex((name) => name !== '') + 1;
  return ({ cells, fault }: Scanned) => {
    if (fault) return { cells: [], fault };
    if (cells.length === header.length) return { cells };
    if (cells.length < named || cells.slice(header.length).some((cell) => cell !== '')) {
      const fields = `${cells.length} field${cells.length === 1 ? '' : 's'}`;
      return {
        cells: cells.length < named ? cells : [],
        fault: `${fields}, where the header has ${named}`,
      };
    }
    return { cells: header.map((_, field) => cells[field] ?? '') };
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

/** The row that starts at `start`, or undefined if a quote in it may close in the next chunk. */
function scan(text: string, start: number, delimiter: string, final: boolean): Scanned | undefined {
  const firstEnd = lineEnd(text, start);
  const first = text.slice(start, firstEnd);
  if (!first.includes('"')) return { cells: first.split(delimiter).map(unpad), end: firstEnd };

  // A stray quote would swallow the good rows after it, so a fault covers the first line only.
  const faulty = (fault: string) => ({ cells: [], end: firstEnd, fault });
  const cells: string[] = [];
  for (let at = start, end = firstEnd; ; at += delimiter.length) {
    at = skipSpaces(text, at, delimiter);
    if (text[at] === '"') {
      let close = text.indexOf('"', at + 1);
      while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
      if (close < 0) return final ? faulty('a quote is opened and never closed') : undefined;
      cells.push(text.slice(at + 1, close).replaceAll('""', '"'));
      at = skipSpaces(text, close + 1, delimiter);
      if (at > end) end = lineEnd(text, at);
      if (at < end && !text.startsWith(delimiter, at))
        return faulty('text follows a closing quote');
    } else {
      const from = at;
      while (at < end && !text.startsWith(delimiter, at)) at++;
      cells.push(unpad(text.slice(from, at)));
    }
    if (at >= end) return { cells, end };
  }
}
