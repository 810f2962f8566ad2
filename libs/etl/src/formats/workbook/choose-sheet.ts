/** Which sheet of a workbook holds the data. */
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import { groupedHeaderAt } from './merged-cells.js';
import type { SheetEntry } from './parts.js';
import { countKnown } from './sheet-layout.js';
import type { Sheet } from './sheet.js';

/** How far down a sheet its header is looked for. */
const HEAD_ROWS = 50;

/**
 * Of several sheets with cells, one is taken unasked only if it alone has the declared columns.
 * A workbook with no cells gives none.
 */
export function chooseSheet(
  file: string,
  entries: readonly SheetEntry[],
  wanted: string | undefined,
  known: ReadonlySet<string>,
): Sheet | undefined {
  if (wanted !== undefined) {
    const entry = entries.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    if (entry) return entry.read();
    const names = entries.map(({ name }) => name);
    const hint = didYouMean(wanted, names) ?? `It has: ${names.join(', ')}.`;
    throw new MwError('NO_SHEET', `the workbook has no sheet named ${wanted}`, { file, hint });
  }
  const filled = entries
    .map((entry) => ({ name: entry.name, sheet: entry.read() }))
    .filter(({ sheet }) => sheet.rows.length > 0);
  const matching = filled.filter(({ sheet }) => hasTable(sheet, known));
  const chosen = [filled, matching].find((some) => some.length === 1);
  if (chosen || filled.length === 0) return chosen?.[0]?.sheet;
  const names = filled.map(({ name }) => name).join(', ');
  throw new MwError('AMBIGUOUS', `the workbook has several sheets: ${names}`, {
    file,
    hint: "Say which with the source's `sheet` (--sheet for mw add).",
  });
}

function hasTable(sheet: Sheet, known: ReadonlySet<string>): boolean {
  const { rows } = sheet;
  if (known.size === 0) return rows.some((row) => Object.keys(row ?? []).length > 1);
  const first = rows.findIndex(Boolean);
  return rows.slice(first, first + HEAD_ROWS).some((row, n) => {
    const width = Math.max(row?.length ?? 0, rows[first + n + 1]?.length ?? 0);
    const joined = groupedHeaderAt(sheet, first + n, width)?.names;
    return [row, joined].some((names) => countKnown(names, known) > known.size / 2);
  });
}
