/** One pass over a file: the sums of its fields, and the rows that could be their totals. */
import type { TextRecord } from '../../formats/batch.js';

const WORD = '(totals?|sum|summe|gesamt|gesamtsumme|totaal|totale|razem|合計|合计|总计)';
const CLEAR = `(grand |sub-?)totals?:?|${WORD}(:.*| \\(.*\\)| (for|of) .*)`;

/** Labels that data seldom has: `Grand total`, `Total: Search`, `Total (3 campaigns)`. */
export const CLEAR_LABEL = new RegExp(`^(${CLEAR})$`, 'i');

/** Any label of a total, such as `Total` or `North total`. DuckDB reads this pattern too. */
export const TOTAL_LABEL = new RegExp(`^(${CLEAR}|${WORD}|.* total)$`, 'i');

/** A number that can be summed, which a percentage or a date can't. */
export const AMOUNT = /^[-+(\u2212]?\p{Sc}? ?-?\d[\d.,' \u00a0\u202f]*[\p{Sc})]?$/u;

/** Reports write dashes for no value. */
export const BLANK = /^-{0,2}$/;

/** A row that has a number. */
export interface Row {
  readonly index: number;
  /** Its place among such rows. */
  readonly place: number;
  readonly line: number;
  readonly cells: readonly string[];
  readonly label: string | undefined;
}

/** What some rows have in one field. A sum is kept for each decimal mark, as that is not known yet. */
export interface Field {
  point: number;
  comma: number;
  nonZero: number;
  filled: number;
  /** Cells that have a letter before any digit. */
  words: number;
}

/** A cell's number under a decimal mark, or NaN. */
export function amountOf(cell: string, mark: '.' | ','): number {
  if (!AMOUNT.test(cell)) return NaN;
  const size = Number(cell.replace(mark === '.' ? /[^\d.]/g : /[^\d,]/g, '').replace(',', '.'));
  return /[-(\u2212]/.test(cell) ? -size : size;
}

/** Adds a row to the fields' sums and counts, or with a sign of -1 takes it out. */
export function addTo(fields: Field[], cells: readonly string[], sign = 1): Field[] {
  for (const [n, cell] of cells.entries()) {
    const field = (fields[n] ??= { point: 0, comma: 0, nonZero: 0, filled: 0, words: 0 });
    const point = amountOf(cell, '.') || 0;
    const comma = amountOf(cell, ',') || 0;
    field.point += sign * point;
    field.comma += sign * comma;
    if (point !== 0 || comma !== 0) field.nonZero += sign;
    if (!BLANK.test(cell)) field.filled += sign;
    if (/^\D*\p{L}/u.test(cell)) field.words += sign;
  }
  return fields;
}

/** A label on more rows than this is a category of the data, and only a file's ends are judged. */
const MAX_LABELLED = 10_000;
const KEPT_AT_ENDS = 50;

/** Undefined for a file with no number. */
export async function summarize(batches: AsyncIterable<readonly TextRecord[]>) {
  const fields: Field[] = [];
  const labelled: Row[] = [];
  let first: Row | undefined;
  let last: Row | undefined;
  /** Fields that number the rows, where 3 = 1 + 2 shows nothing. */
  let counters: number[] = [];
  let index = -1;
  let isCategory = false;
  for await (const records of batches) {
    for (const { line, cells, fault } of records) {
      index++;
      const label = cells.find((cell) => TOTAL_LABEL.test(cell));
      if ((fault && !label) || !cells.some((cell) => AMOUNT.test(cell))) continue;
      const before = last?.cells;
      counters = before
        ? counters.filter((n) => Math.abs(Number(cells[n] || NaN) - Number(before[n] || NaN)) === 1)
        : [...cells.keys()];
      last = { index, place: (last?.place ?? -1) + 1, line, cells, label };
      first ??= last;
      if (label && labelled.push(last) > MAX_LABELLED) {
        labelled.splice(KEPT_AT_ENDS, labelled.length - 2 * KEPT_AT_ENDS);
        isCategory = true;
      }
      addTo(fields, cells);
    }
  }
  if (!first || !last) return undefined;
  const count = last.place + 1;
  return { fields, labelled, isCategory, first, last, count, counters: count > 2 ? counters : [] };
}

/** What {@link summarize} keeps of a file. */
export type Summary = NonNullable<Awaited<ReturnType<typeof summarize>>>;
