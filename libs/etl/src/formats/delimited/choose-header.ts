/** Chooses the header among a file's first rows, by their look and by the declared columns. */
import { MwError } from '@mw/partitioned-store';
import { LIMITS, overLimit } from '../../limits.js';
import { headerKey } from '../../rows/header-names.js';
import type { Source, SourceDeclaration } from '../../source/declaration.js';
import { joinRows, kindOfRow, likelyHeader, namesGroups, usualWidth } from './header-rows.js';
import { withoutComments, type Row } from './header-rows.js';

/** Where a file's rows start, and what their fields are called. */
export interface Header {
  readonly delimiter: string;
  readonly header: readonly string[];
  /** The last line before the rows. It is 0 if they start at the top. */
  readonly headerLine: number;
  /** What the file showed of its layout, as keys for `mw add` to write. */
  readonly settings?: Partial<SourceDeclaration>;
}

type Declared = Pick<Source, 'header' | 'header_row'>;

/**
 * A file's header, or undefined if it has no text.
 * @param readings The first rows under each separator, the likeliest first.
 * @param known Keys of the headers to expect. The row with most of them is the header.
 */
export function chooseHeader(
  file: string,
  readings: readonly (readonly Row[])[],
  declared: Declared,
  known: ReadonlySet<string>,
): Header | undefined {
  const header = findHeader(file, readings, declared, known);
  if (header && header.header.length > LIMITS.columns)
    throw overLimit('columns', file, Math.max(1, header.headerLine));
  return header;
}

function findHeader(
  file: string,
  readings: readonly (readonly Row[])[],
  declared: Declared,
  known: ReadonlySet<string>,
) {
  const [rows = []] = readings;
  if (declared.header === false) return withoutHeader(withoutComments(rows));
  if (declared.header_row !== undefined) {
    if (!rows[0])
      throw new MwError('NO_HEADER', `no header at line ${declared.header_row}`, { file });
    const firsts = readings.flatMap((each) => each.slice(0, 1));
    return headerOf(known.size === 0 ? rows[0] : bestMatch(file, rows[0], firsts, known));
  }

  const single = likelyHeader(rows);
  if (!single) return undefined;
  const at = rows.indexOf(single);
  const joined = (starts: readonly number[]) => starts.flatMap((n) => joinRows(rows, n) ?? []);
  const [guess] = joined([at - 1, at].filter((n) => namesGroups(rows, n)));
  if (known.size > 0) {
    const others = [...readings.flat(), ...joined([at - 1, at])];
    return headerOf(bestMatch(file, guess ?? single, others, known));
  }
  if (guess) return headerOf(guess);

  const kind = declared.header ? 'names' : kindOfRow(single, rows.slice(at + 1));
  if (kind === 'names') return headerOf(single);
  if (kind === 'data') return withoutHeader(rows.slice(at));
  throw new MwError('NO_HEADER', 'the first row holds values, which may be data or names', {
    file,
    line: single.firstLine,
    hint: `For data, set \`header: false\` (--no-header for mw add). For names, set \`header_row: ${single.firstLine}\` (--header-row).`,
  });
}

function headerOf({ delimiter, cells, lastLine }: Row): Header {
  return { delimiter, header: cells, headerLine: lastLine };
}

function withoutHeader(rows: readonly Row[]): Header | undefined {
  const [first] = rows;
  if (!first) return undefined;
  const { delimiter, firstLine } = first;
  return {
    delimiter,
    header: Array.from({ length: usualWidth(rows) }, (_, field) => `column_${field + 1}`),
    headerLine: firstLine - 1,
    settings: { header: false, ...(delimiter === ' ' && { delimiter }) },
  };
}

function bestMatch(
  file: string,
  guess: Row,
  rows: readonly Row[],
  known: ReadonlySet<string>,
): Row {
  const score = ({ filled }: Row) =>
    new Set(filled.map(headerKey).filter((key) => known.has(key))).size;
  let best = guess;
  let most = score(guess);
  for (const row of most === guess.filled.length && most > 1 ? [] : rows) {
    if (score(row) <= most) continue;
    best = row;
    most = score(row);
  }
  if (most > 0) return best;
  throw noMatch(file, guess.filled, guess.lastLine);
}

/** The error for a file that has none of the declared columns. */
export function noMatch(file: string, header: readonly string[], line?: number): MwError {
  const found = header.slice(0, 10).join(', ').slice(0, 200);
  return new MwError('NO_HEADER', `no header matches a declared column. The file has: ${found}`, {
    file,
    line,
    hint: "Check the source's `files` and `delimiter`, or add these names as aliases. If the file has no header, set `header: false`.",
  });
}
