/** Rows of CSV and JSON Lines files. */
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import { parse as parseExactly, type ParseOptions } from 'lossless-json';
import Papa from 'papaparse';
import { Decimal } from '../decimal.js';
import { preview } from '../job/job-error.js';
import type { Split } from './split.js';
import { MAX_LINE, readLines, readText, tooLong } from './text.js';

const USE_A_SOURCE_HINT =
  'A job reads only plain CSV. Load this file with mw add, and run the job on its table.';

export interface Dialect {
  readonly delimiter: string;
  readonly newline: '\n' | '\r';
  readonly header: readonly string[];
}

/** Takes the first non-empty row as the header, and the delimiter that gives it the most fields. */
export async function readDialect({ path }: Split): Promise<Dialect> {
  let head = '';
  for await (const chunk of readText({ path, start: 0, end: Infinity })) {
    if ((head += chunk).length > 65_536) break;
  }
  const newline = head.includes('\n') || !head.includes('\r') ? '\n' : '\r';
  const readings = [',', ';', '\t', '|'].map((delimiter): Dialect => {
    const { data } = Papa.parse<string[]>(head, { delimiter, newline, preview: 50 });
    return {
      delimiter,
      newline,
      header: data.find((cells) => !isBlank(cells))?.map((name) => name.trim()) ?? [],
    };
  });
  return readings.reduce((best, each) => (each.header.length > best.header.length ? each : best));
}

const isBlank = (cells: readonly string[]) => cells.every((cell) => cell.trim() === '');

/** Cells are text, and an empty one is null. */
export async function* readCsv(
  split: Split,
  wanted: readonly string[] | undefined,
): AsyncGenerator<unknown[]> {
  const { delimiter, newline, header } = await readDialect(split);
  if (header.length === 0) return;
  const fields = (wanted ?? header.filter((name) => name !== '')).map(
    (name) => [name, fieldOf(name, header)] as const,
  );
  const blankRow = Object.fromEntries(fields.map(([name]) => [name, null]));
  let headerSeen = split.start > 0;

  function* parse(text: string, final: boolean): Generator<unknown[], string> {
    const result = new Papa.Parser({ delimiter, newline }).parse(
      text,
      0,
      !final,
    ) as Papa.ParseResult<string[]>;
    const broken = result.errors.find(({ row = 0 }) => row < result.data.length);
    const rows = [];
    for (const [index, cells] of result.data.entries()) {
      const last = cells.length - 1;
      if (cells[last]?.endsWith('\r')) cells[last] = cells[last].slice(0, -1);
      if (isBlank(cells)) continue;
      if (!headerSeen) {
        headerSeen = true;
        continue;
      }
      if (index === broken?.row || cells.length !== header.length) {
        // Yield the rows before the bad one first, so that the error has the right row number.
        yield rows;
        const problem =
          index === broken?.row
            ? 'a quote is out of place'
            : `${cells.length} fields, where the header has ${header.length}`;
        throw new MwError('BAD_ROW', `${problem}: ${preview(cells)}`, { hint: USE_A_SOURCE_HINT });
      }
      const row: Record<string, string | null> = { ...blankRow };
      for (const [name, field] of fields) if (cells[field]) row[name] = cells[field];
      rows.push(row);
    }
    yield rows;
    return text.slice(result.meta.cursor);
  }

  let rest = '';
  let parseAt = 0;
  for await (const chunk of readText(split)) {
    // Parse an incomplete row again only after it has doubled in size, to avoid quadratic time.
    if ((rest += chunk).length < parseAt) continue;
    rest = yield* parse(rest, false);
    if (rest.length > MAX_LINE) throw tooLong();
    parseAt = rest.length * 2;
  }
  yield* parse(rest, true);
}

function fieldOf(name: string, header: readonly string[]): number {
  const field = header.indexOf(name);
  if (field < 0)
    throw new MwError('UNKNOWN_COLUMN', `the file has no column ${name}`, {
      hint: didYouMean(name, header) ?? USE_A_SOURCE_HINT,
    });
  if (header.lastIndexOf(name) !== field)
    throw new MwError('BAD_HEADER', `two columns are named ${name}`, { hint: USE_A_SOURCE_HINT });
  return field;
}

/** A number that a double can't hold exactly is returned as a bigint or a decimal. */
function exactNumber(text: string): number | bigint | Decimal {
  const number = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(number) ? number : BigInt(text);
  const decimal = Decimal.from(text);
  return Number.isFinite(number) && Decimal.from(number).compare(decimal) === 0 ? number : decimal;
}

/** Of a repeated key the last value counts, as in `JSON.parse`. */
const EXACT: ParseOptions = {
  parseNumber: exactNumber,
  onDuplicateKey: ({ newValue }) => newValue,
};

export async function* readJsonLines(split: Split): AsyncGenerator<unknown[]> {
  for await (const lines of readLines(split)) {
    const rows: unknown[] = [];
    for (const line of lines) {
      if (line.trim() === '') continue;
      try {
        // A double holds any 15 digits, so most lines can use the much faster built-in parser.
        const risky = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+e[+-]?\d{3})/i.test(line);
        rows.push(risky ? parseExactly(line, null, EXACT) : JSON.parse(line));
      } catch (cause) {
        yield rows;
        throw new MwError('BAD_ROW', `not JSON: ${preview(line)}`, { cause });
      }
    }
    yield rows;
  }
}
