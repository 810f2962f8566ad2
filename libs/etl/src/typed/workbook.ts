/** Excel workbooks. A sheet's cells become the texts that a CSV of it would have, with nothing lost. */
import { buffer } from 'node:stream/consumers';
import { didYouMean, MwError } from '@mw/partitioned-store';
import type { Batch, Reading, TextRecord } from '../batch.js';
import { readBytes } from '../bytes.js';
import { layoutOfSheet } from '../delimited/layout.js';
import { knownHeaders } from '../header.js';
import { withNestedCells } from '../json/nested.js';
import { LIMITS, overLimit } from '../limits.js';
import { headerKey } from '../names.js';
import type { Surveyed } from '../survey.js';

interface Sheet {
  readonly name: string;
  readonly rows: readonly (readonly string[])[];
}

export async function* workbookBatches(
  files: readonly Surveyed[],
  { source, columns }: Reading,
): AsyncGenerator<Batch> {
  const known = knownHeaders(columns);
  for (const file of files) {
    const rows = chooseSheet(file, await readSheets(file), source.sheet, known)?.rows ?? [];
    const uncomputed = rows.findIndex((cells) => cells.includes(UNCOMPUTED));
    if (uncomputed >= 0) {
      const hint = 'Open the workbook in a spreadsheet program, and save it again.';
      throw new MwError('BAD_FILE', 'a formula has no saved value', {
        file: file.path,
        line: uncomputed + 1,
        hint,
      });
    }
    const layout = layoutOfSheet(file, rows, source.header_row, known);
    if (!layout) continue;
    const { header, headerLine } = layout;
    function* records(): Generator<TextRecord[]> {
      for (let start = headerLine; start < rows.length; start += 1000) {
        const some = rows
          .slice(start, start + 1000)
          .map((cells, n) => ({ line: start + n + 1, raw: cells.join('\t'), cells }));
        yield some.filter(({ cells }) => cells.some((cell) => cell !== ''));
      }
    }
    yield {
      files: [file],
      header,
      headerLine,
      nativeNumbers: true,
      records: (_, types) => withNestedCells(records(), types),
    };
  }
}

async function readSheets(file: Surveyed): Promise<Sheet[]> {
  if (file.size > LIMITS.workbookBytes) throw overLimit('workbookBytes', file.path);
  const [{ default: readWorkbook }, { unzipSync, zipSync }] = await Promise.all([
    import('read-excel-file/node'),
    import('fflate'),
  ]);
  const bytes = await buffer(readBytes(file));
  try {
    // A filter that keeps nothing reads only the list of entries.
    let unpacked = 0;
    unzipSync(bytes, {
      filter: ({ name, originalSize }) =>
        (unpacked += name.endsWith('.xml') ? originalSize : 0) < 0,
    });
    if (unpacked > LIMITS.workbookBytes) throw overLimit('workbookBytes', file.path);
    const entries: Record<string, Uint8Array> = unzipSync(bytes, {
      filter: ({ name }) => /\.(xml|rels)$/.test(name),
    });
    for (const [name, xml] of Object.entries(entries)) {
      if (name.includes('worksheets/') && name.endsWith('.xml'))
        entries[name] = withFaultsAsText(Buffer.from(xml.buffer, xml.byteOffset, xml.length));
    }
    const sheets = await readWorkbook(Buffer.from(zipSync(entries, { level: 0 })), {
      parseNumber: numberText,
    });
    return sheets.map(({ sheet, data }) => ({
      name: sheet,
      rows: data.map((row) => row.map(cellText)),
    }));
  } catch (cause) {
    if (cause instanceof MwError) throw cause;
    const problem = `this is not a whole .xlsx workbook (${(cause as Error).message})`;
    throw new MwError('BAD_FILE', problem, { file: file.path, cause });
  }
}

const UNCOMPUTED = '#UNCOMPUTED FORMULA!';

/** The reader would give an error such as #DIV/0!, or a formula with no saved value, as an empty cell. */
function withFaultsAsText(sheet: Buffer): Buffer {
  if (!sheet.includes('t="e"') && !sheet.includes('<f')) return sheet;
  const patched = sheet
    .toString('latin1')
    .replace(/(<c [^>]*)t="e"/g, '$1t="str"')
    .replace(
      /<c (?![^>]*t="str")[^>]*?(r="\w+")[^>]*><f[^>]*(?:\/>|>[^<]*<\/f>)(?:<v ?\/>|<v><\/v>)?<\/c>/g,
      `<c $1 t="str"><v>${UNCOMPUTED}</v></c>`,
    );
  return Buffer.from(patched, 'latin1');
}

/** A workbook stores 4.6 as 4.5999999999999996. It keeps, and shows, 15 digits. */
function numberText(stored: string): string {
  if (/^-?\d+$/.test(stored)) return stored;
  const number = Number(Number(stored).toPrecision(15));
  return Number.isFinite(number) && Math.abs(number) >= 1e-6
    ? String(number)
    : number === 0
      ? '0'
      : number.toExponential();
}

function cellText(cell: unknown): string {
  if (!(cell instanceof Date))
    return typeof cell === 'string' || typeof cell === 'boolean' ? String(cell) : '';
  // A time is a fraction of a day, which the reader cuts to the millisecond below.
  const ms = cell.getTime();
  const text = new Date(((ms % 1000) + 1000) % 1000 === 999 ? ms + 1 : ms).toISOString();
  return text
    .replace(/(\.000)?Z$/, '')
    .replace(/^1899-12-3[01]T|T00:00:00$/, '')
    .replace('T', ' ');
}

/** Of several sheets with cells, only one that alone has the declared columns is taken unasked. */
function chooseSheet(
  file: Surveyed,
  sheets: readonly Sheet[],
  wanted: string | undefined,
  known: ReadonlySet<string>,
) {
  const names = sheets.map(({ name }) => name);
  if (wanted !== undefined) {
    const sheet = sheets.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    if (sheet) return sheet;
    const hint = didYouMean(wanted, names) ?? `It has: ${names.join(', ')}.`;
    throw new MwError('NO_SHEET', `the workbook has no sheet named ${wanted}`, {
      file: file.path,
      hint,
    });
  }
  const filled = sheets.filter(({ rows }) =>
    rows.some((cells) => cells.some((cell) => cell !== '')),
  );
  const matching = filled.filter(({ rows }) =>
    known.size === 0
      ? rows.some((cells) => cells.filter((cell) => cell !== '').length > 1)
      : rows
          .slice(0, 50)
          .some(
            (cells) => cells.filter((cell) => known.has(headerKey(cell))).length > known.size / 2,
          ),
  );
  if (filled.length <= 1 || matching.length === 1) return matching[0] ?? filled[0];
  throw new MwError(
    'AMBIGUOUS',
    `the workbook has several sheets: ${filled.map(({ name }) => name).join(', ')}`,
    {
      file: file.path,
      hint: "Say which with the source's `sheet` (--sheet for mw add).",
    },
  );
}
