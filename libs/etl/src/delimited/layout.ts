/** Finds a delimited file's separator and header from its first lines. */
import { MwError } from '@mw/partitioned-store';
import Papa from 'papaparse';
import { readText, type FileRef } from '../bytes.js';
import { LIMITS, overLimit } from '../limits.js';
import { headerKey } from '../names.js';
import type { Source } from '../source.js';

export interface Layout {
  readonly delimiter: string;
  readonly header: readonly string[];
  /** The header's last line. Rows follow it. */
  readonly headerLine: number;
}

type Declared = Pick<Source, 'delimiter' | 'encoding' | 'header_row'>;

/** A row that might be the header. */
interface Candidate extends Layout {
  readonly filled: readonly string[];
  readonly afterGap: boolean;
}

const DELIMITERS = [',', ';', '\t', '|'];
const HEAD_ROWS = 50;

/**
 * The layout of a file, or undefined if it has no text.
 * @param known Keys of the headers to expect. The row with most of them is the header.
 */
export async function readLayout(
  file: FileRef,
  declared: Declared,
  known: ReadonlySet<string>,
): Promise<Layout | undefined> {
  const skipped = (declared.header_row ?? 1) - 1;
  const lines = await readHead(file, declared.encoding, skipped + HEAD_ROWS);
  if (lines.length === 0) return undefined;
  // Excel's own way to name the separator.
  const stated = /^"?sep=(.)"?$/.exec(lines[0] ?? '')?.[1];
  const start = Math.max(skipped, stated ? 1 : 0);
  const given = declared.delimiter ?? stated;
  const head = lines.slice(start).join('\n');
  const readings = (
    given ? [given] : DELIMITERS.filter((each, n) => n === 0 || head.includes(each))
  )
    .map((delimiter) => rowsOf(head, delimiter, start))
    .sort((a, b) => regularity(b) - regularity(a));

  return chooseHeader(file, readings, declared.header_row, known);
}

/** The header among the rows of a spreadsheet, or undefined if it has none. */
export function layoutOfSheet(
  file: FileRef,
  rows: readonly (readonly string[])[],
  headerRow: number | undefined,
  known: ReadonlySet<string>,
): Layout | undefined {
  const skipped =
    headerRow === undefined
      ? Math.max(
          0,
          rows.findIndex((cells) => cells.some((cell) => cell !== '')),
        )
      : headerRow - 1;
  const head = rows.slice(skipped, skipped + HEAD_ROWS);
  return chooseHeader(file, [candidatesOf(head, '\t', skipped, () => 1)], headerRow, known);
}

/** @param readings The first rows under each separator, the likeliest first. */
function chooseHeader(
  file: FileRef,
  readings: readonly Candidate[][],
  headerRow: number | undefined,
  known: ReadonlySet<string>,
) {
  const fixed = headerRow !== undefined;
  const [likeliest = []] = readings;
  const guess = fixed ? likeliest[0] : guessHeader(likeliest);
  if (!guess) {
    if (!fixed) return undefined;
    throw new MwError('NO_HEADER', `no header at line ${headerRow}`, { file: file.path });
  }
  const candidates = readings.flatMap((rows) => (fixed ? rows.slice(0, 1) : rows));
  const { delimiter, header, headerLine } =
    known.size === 0 ? guess : bestMatch(file, guess, candidates, known);
  if (header.length > LIMITS.columns) throw overLimit('columns', file.path, headerLine);
  if (!fixed && known.size === 0 && guess.filled.every(isValue)) {
    throw new MwError('NO_HEADER', 'the first row holds values, not the names of columns', {
      file: file.path,
      line: headerLine,
      hint: `Add a header, or if this is one, say so with --header-row ${headerLine}.`,
    });
  }
  return { delimiter, header, headerLine };
}

const isValue = (cell: string) => /^[-+\d\s.,:/]+$/.test(cell);

/** The first lines, past any that are blank at the top. */
async function readHead(file: FileRef, encoding: string | undefined, count: number) {
  let text = '';
  let lines: string[] = [];
  for await (const chunk of readText(file, encoding)) {
    text += chunk;
    lines = text.split(/\r\n|\n|\r/, count + 1);
    const long = lines.findIndex((line) => line.length > LIMITS.rowLength);
    if (long >= 0) throw overLimit('rowLength', file.path, long + 1);
    if (lines.length > count) {
      if (/[^\s,;|]/.test(lines.slice(0, -1).join('')) || !/[^\s,;|]/.test(text)) break;
      throw new MwError('NO_HEADER', `no header in the first ${count} lines`, {
        file: file.path,
        hint: "Set the source's `header_row`.",
      });
    }
  }
  if (lines[0]?.includes('\0')) {
    throw new MwError('BAD_FILE', 'this is not delimited text', {
      file: file.path,
      hint: "If it is text, set the source's `encoding`, such as utf-16le.",
    });
  }
  return lines.slice(0, count);
}

function rowsOf(head: string, delimiter: string, linesBefore: number): Candidate[] {
  // papaparse takes a quote for text when a space comes before it.
  const tight = head.replaceAll(
    new RegExp(`(?<=^|[\n\\u{${delimiter.codePointAt(0)?.toString(16) ?? ''}}]) +"`, 'gu'),
    '"',
  );
  const { data } = Papa.parse<string[]>(tight, { delimiter, newline: '\n' });
  return candidatesOf(data, delimiter, linesBefore, (cells) => cells.join('').split('\n').length);
}

function candidatesOf(
  data: readonly (readonly string[])[],
  delimiter: string,
  linesBefore: number,
  linesIn: (cells: readonly string[]) => number,
): Candidate[] {
  const rows: Candidate[] = [];
  let [line, afterGap] = [linesBefore, false];
  for (const cells of data) {
    line += linesIn(cells);
    const header = cells.map((cell) => cell.trim());
    const filled = header.filter((cell) => cell !== '');
    if (filled.length > 0) rows.push({ delimiter, header, headerLine: line, filled, afterGap });
    afterGap = filled.length === 0;
  }
  return rows;
}

function usualWidth(rows: readonly Candidate[]): number {
  const widths = rows.map((row) => row.header.length);
  const share = (width: number) => widths.filter((each) => each === width).length;
  return widths.reduce(
    (best, width) => (share(width) > share(best) ? width : best),
    widths[0] ?? 0,
  );
}

/** Higher for the likelier separator: it splits the header, and rows as it does the header. */
function regularity(rows: readonly Candidate[]): number {
  const width = guessHeader(rows)?.header.length ?? 0;
  if (width < 2) return 0;
  return rows.filter((row) => row.header.length === width).length + 1 - 1 / width;
}

/**
 * The first row, unless it and any after it are plainly a preamble: much narrower than the table,
 * or set off by an empty row, and followed by a full row of names.
 */
function guessHeader(rows: readonly Candidate[]): Candidate | undefined {
  const width = usualWidth(rows);
  let widestAbove = 0;
  for (const row of rows) {
    const { filled, header, afterGap } = row;
    const names = header.length === width && !filled.some(isValue);
    const standsOut = filled.length >= 2 * widestAbove || (afterGap && filled.length > widestAbove);
    if (widestAbove > 0 && names && standsOut) return row;
    widestAbove = Math.max(widestAbove, filled.length);
  }
  return rows[0];
}

function bestMatch(
  file: FileRef,
  guess: Candidate,
  candidates: readonly Candidate[],
  known: ReadonlySet<string>,
): Candidate {
  const score = ({ filled }: Candidate) =>
    new Set(filled.map(headerKey).filter((key) => known.has(key))).size;
  let [best, most] = [guess, score(guess)];
  for (const candidate of most === guess.filled.length && most > 1 ? [] : candidates) {
    if (score(candidate) > most) [best, most] = [candidate, score(candidate)];
  }
  if (most > 0) return best;
  const found = guess.filled.slice(0, 10).join(', ').slice(0, 200);
  throw new MwError('NO_HEADER', `no header matches a declared column. The file has: ${found}`, {
    file: file.path,
    line: guess.headerLine,
    hint: "Check the source's `files` and `delimiter`, or add these names as aliases.",
  });
}
