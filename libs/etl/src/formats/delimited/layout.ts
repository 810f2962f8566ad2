/** Finds a delimited file's separator, quoting and header from its first lines. */
import { MwError } from '@mw/partitioned-store';
import Papa from 'papaparse';
import { readText, type FileRef } from '../../files/read.js';
import { LIMITS, overLimit } from '../../limits.js';
import { headerKey } from '../../rows/header-names.js';
import type { Source } from '../../source/declaration.js';
import { isLogFormat, LOG_COLUMNS, type LogFormat } from '../../source/log-columns.js';
import { chooseHeader, noMatch, type Header } from './choose-header.js';
import { likelyHeader, type Row } from './header-rows.js';
import { logFormatOf } from './logs.js';
import { BRACKETED_TIME, FIELDS_LINE, type Dialect } from './records.js';

/** How to read a file's rows. */
export interface Layout extends Header, Dialect {
  readonly log?: LogFormat;
}

/** A layout, and the lines that it was found from. */
interface Head {
  readonly layout: Layout;
  readonly lines: readonly string[];
}

type Declared = Pick<Source, 'delimiter' | 'encoding' | 'format' | 'header' | 'header_row'>;

const DELIMITERS = [',', ';', '\t', '|'];
const HEAD_ROWS = 50;
/** Comments at the top, up to this many lines, don't count towards {@link HEAD_ROWS}. */
const COMMENT_LINES = 1000;

/**
 * The layout of a file, or undefined if it has no text.
 * @param known Keys of the headers to expect.
 */
export async function readLayout(
  file: FileRef,
  declared: Declared,
  known: ReadonlySet<string>,
): Promise<Head | undefined> {
  const skipped = (declared.header_row ?? 1) - 1;
  const lines = await readHead(file, declared.encoding, skipped + HEAD_ROWS);
  const log = layoutOfLog(lines, declared);
  if (log && known.size > 0 && !log.header.some((name) => known.has(headerKey(name))))
    throw noMatch(file.path, log.header);
  const layout: Layout | undefined =
    log ?? chooseHeader(file.path, readingsOf(lines, skipped, declared), declared, known);
  return layout && { layout, lines: layout.log ? [] : lines };
}

/** The layout of a log whose format gives its fields their names. */
function layoutOfLog(lines: readonly string[], declared: Declared): Layout | undefined {
  const { format, delimiter, header, header_row } = declared;
  if (isLogFormat(format)) return fixedLayout(format);
  if (header === false || header_row !== undefined) return undefined;
  const found = (format ?? delimiter) === undefined ? logFormatOf(lines.slice(0, 2)) : undefined;
  return found ? fixedLayout(found) : layoutOfFields(lines, declared);
}

function fixedLayout(format: LogFormat): Layout {
  const columns = LOG_COLUMNS[format];
  const settings = { format, columns };
  return { delimiter: ' ', header: Object.keys(columns), headerLine: 0, log: format, settings };
}

/** The header among the rows of a spreadsheet, or undefined if it has no text. */
export function layoutOfSheet(
  file: FileRef,
  rows: readonly (readonly string[])[],
  declared: Pick<Source, 'header' | 'header_row'>,
  known: ReadonlySet<string>,
): Header | undefined {
  const firstFilled = rows.findIndex((cells) => cells.some((cell) => cell !== ''));
  const skipped = Math.max(0, (declared.header_row ?? firstFilled + 1) - 1);
  const head = rows.slice(skipped, skipped + HEAD_ROWS);
  return chooseHeader(file.path, [rowsOf(head, '\t', skipped, () => 1)], declared, known);
}

/** The W3C extended log format names its fields in a comment, with spaces between them. */
function layoutOfFields(lines: readonly string[], declared: Declared): Layout | undefined {
  const end = lines.findIndex((line) => !line.startsWith('#'));
  const comments = end < 0 ? lines : lines.slice(0, end);
  const at = comments.findIndex((line) => FIELDS_LINE.test(line));
  const header = FIELDS_LINE.exec(comments[at] ?? '')?.[1]
    ?.trim()
    .split(/\s+/);
  if (!header || header.some((name) => name.includes(','))) return undefined;
  const delimiter = declared.delimiter ?? (lines[end]?.includes('\t') ? '\t' : ' ');
  return { delimiter, header, headerLine: at + 1, extendedLog: true };
}

/** The first rows under each separator that the file may have, the likeliest first. */
function readingsOf(lines: readonly string[], skipped: number, declared: Declared): Row[][] {
  // Excel's own way to name the separator.
  const stated = /^"?sep=(.)"?$/.exec(lines[0] ?? '')?.[1];
  const start = Math.max(skipped, stated ? 1 : 0);
  const given = declared.delimiter ?? stated ?? (isLogLine(lines[start] ?? '') ? ' ' : undefined);
  const head = lines.slice(start).join('\n');
  const delimiters = given
    ? [given]
    : DELIMITERS.filter((each, n) => n === 0 || head.includes(each));
  const readings = delimiters.map((delimiter) => parseRows(head, delimiter, start));
  return readings.sort((a, b) => regularity(b) - regularity(a));
}

/** A log's line has a full time among fields that only spaces separate. */
function isLogLine(line: string): boolean {
  const bare = line.replace(/"[^"]*"/g, '""');
  const hasTime = /(^| )\d{4}-\d\d-\d\dT[\d:.+Z-]+ /.test(bare) || BRACKETED_TIME.test(bare);
  return hasTime && !/^#|[,;\t|]/.test(bare) && bare.includes(' ""');
}

/** The first lines, past any comments at the top. */
async function readHead(file: FileRef, encoding: string | undefined, rows: number) {
  let text = '';
  let lines: string[] = [];
  let count = rows;
  for await (const chunk of readText(file, encoding)) {
    text += chunk;
    if (text.startsWith('#')) {
      const top = text.split(/\r\n|\n|\r/, COMMENT_LINES);
      count =
        rows +
        Math.max(
          0,
          top.findIndex((line) => !line.startsWith('#')),
        );
    }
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

/** Lines of delimited text as rows. */
export function parseRows(head: string, delimiter: string, linesBefore: number): Row[] {
  const code = delimiter.codePointAt(0)?.toString(16) ?? '';
  // papaparse takes a quote for text when a space comes before it, and knows no other escape.
  const tight =
    delimiter === ' '
      ? head.replace(/\\./g, '_').replace(new RegExp(BRACKETED_TIME, 'g'), '"$1"')
      : head.replaceAll(new RegExp(`(?<=^|[\n\\u{${code}}]) +"`, 'gu'), '"');
  const { data } = Papa.parse<string[]>(tight, { delimiter, newline: '\n' });
  return rowsOf(data, delimiter, linesBefore, (cells) => cells.join('').split('\n').length);
}

function rowsOf(
  data: readonly (readonly string[])[],
  delimiter: string,
  linesBefore: number,
  linesIn: (cells: readonly string[]) => number,
): Row[] {
  const rows: Row[] = [];
  let lastLine = linesBefore;
  let afterGap = false;
  for (const written of data) {
    const firstLine = lastLine + 1;
    lastLine += linesIn(written);
    const cells = written.map((cell) => cell.trim());
    const filled = cells.filter((cell) => cell !== '');
    if (filled.length > 0) rows.push({ delimiter, cells, filled, firstLine, lastLine, afterGap });
    afterGap = filled.length === 0;
  }
  return rows;
}

/** Higher for the likelier separator: it splits the header, and rows as it does the header. */
function regularity(rows: readonly Row[]): number {
  const width = likelyHeader(rows)?.cells.length ?? 0;
  if (width < 2) return 0;
  return rows.filter((row) => row.cells.length === width).length + 1 - 1 / width;
}
