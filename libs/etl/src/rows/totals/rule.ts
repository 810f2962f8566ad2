/** Tells a total from a row of data. A label is never enough: the rest of the file must agree with it. */
import type { TextRecord } from '../../formats/batch.js';
import { addTo, AMOUNT, amountOf, BLANK, CLEAR_LABEL, summarize, TOTAL_LABEL } from './summary.js';
import type { Field, Row, Summary } from './summary.js';

/** A file's totals. */
export interface Totals {
  /** Counted from 0. */
  readonly rows: readonly number[];
  /** Of the first of them. */
  readonly line: number;
  /** False when the only sign is one sum, which could be chance. */
  readonly certain: boolean;
}

/** How a row's numbers compare with the sums of the rows that are not among `totals`. */
function comparer({ fields, count, counters }: Summary, totals: readonly Row[]) {
  const rest = fields.map((field) => ({ ...field }));
  for (const { cells } of totals) addTo(rest, cells, -1);
  const others = count - totals.length;
  return (cells: readonly string[], tolerance: number) => {
    const numbers = [...cells.keys()].filter((n) => AMOUNT.test(cells[n] ?? ''));
    const amounts = numbers.filter((n) => numbers.length === 1 || !counters.includes(n));
    const summed = amounts.filter((n) => rest[n]?.nonZero);
    const where = (test: (value: number, sum: number) => boolean) =>
      summed.filter(
        (n) =>
          test(amountOf(cells[n] ?? '', '.'), rest[n]?.point ?? 0) ||
          test(amountOf(cells[n] ?? '', ','), rest[n]?.comma ?? 0),
      );
    const equal = where((value, sum) => Math.abs(value - sum) < Math.abs(value) * tolerance);
    return {
      // Any two rows may share a value, so the sum of one value counts only if all fields agree.
      equal: equal.filter((n) => (rest[n]?.nonZero ?? 0) > 1 || equal.length === summed.length),
      covers: summed.length === 0 || where((value, sum) => sum > 0 && value >= sum).length > 0,
      /** The first field in which only this row is blank, or -1. */
      gap: cells.findIndex(
        (cell, n) => others > 0 && BLANK.test(cell) && rest[n]?.filled === others,
      ),
      /** Its label stands where the other rows have dates or numbers. */
      misplaced: cells.some(
        (cell, n) => TOTAL_LABEL.test(cell) && rest[n]?.words === 0 && rest[n].filled > 0,
      ),
      others,
    };
  };
}

/** Amounts are rounded before they are shown, so their sum may be a little off. */
const ROUNDING = 1e-3;

function labelledTotals(summary: Summary): [rows: Row[], certain: boolean] | undefined {
  const { labelled, count } = summary;
  const atEnds = labelled.filter(
    ({ place }, n) => place === n || count - place === labelled.length - n,
  );
  const isClear = ({ label = '' }: Row) => CLEAR_LABEL.test(label);
  const clear = atEnds.filter(isClear);
  const ends = [summary.first, summary.last].filter((row) => row.label && !isClear(row));
  // The row beside a total may be data that is called "Total", so smaller sets are tried too.
  for (const some of [atEnds, ends, ends.slice(-1), ends.slice(0, 1), []]) {
    const rows = [...new Set([...clear, ...some])];
    const compare = comparer(summary, rows);
    const verdicts = rows.map((row) => {
      const { equal, covers, gap, misplaced, others } = compare(row.cells, ROUNDING);
      // A total may cover rows that the file lacks. Then its label or its gaps must show it.
      const shown = isClear(row) ? covers || gap >= 0 : covers && gap >= 0 && others > 1;
      const proven = equal.length > 0 || shown || misplaced;
      return {
        proven,
        clear: isClear(row),
        certain: (isClear(row) && (others > 1 || gap >= 0)) || misplaced || equal.length > 1,
      };
    });
    if (verdicts.some(({ proven }) => proven) && verdicts.every((v) => v.proven || v.clear))
      return [rows, verdicts.some(({ certain }) => certain)];
  }
  if (atEnds.length === 0 || labelled.length < 2 || summary.isCategory) return undefined;
  // Subtotals among the data: a row at one end is the sum of the rest, or together they are.
  const compare = comparer(summary, labelled);
  const sums = labelled.reduce<Field[]>((fields, { cells }) => addTo(fields, cells), []);
  const together = sums.map(({ point }) => point.toFixed(6));
  const proofs = [...atEnds.map(({ cells }) => cells), together];
  return proofs.some((cells) => compare(cells, 1e-9).equal.length > 0)
    ? [labelled, false]
    : undefined;
}

/** A first or last row whose name is missing, and whose numbers to the right of that are exact sums. */
function unlabelledTotal(summary: Summary): [rows: Row[], certain: boolean] | undefined {
  for (const row of summary.counters.length > 0 ? [] : [summary.first, summary.last]) {
    const { equal, gap, others } = comparer(summary, [row])(row.cells, 1e-9);
    const sums = equal.filter((field) => gap >= 0 && field > gap).length;
    if (sums >= (others > 1 ? 1 : 2)) return [[row], sums > 1 && others > 1];
  }
  return undefined;
}

/** Reads a whole file, and gives its totals if it has any. */
export async function findTotals(
  batches: AsyncIterable<readonly TextRecord[]>,
): Promise<Totals | undefined> {
  const summary = await summarize(batches);
  const found = summary && (labelledTotals(summary) ?? unlabelledTotal(summary));
  if (!found) return undefined;
  const [rows, certain] = found;
  rows.sort((a, b) => a.index - b.index);
  return { rows: rows.map(({ index }) => index), line: rows[0]?.line ?? 0, certain };
}
