/** One sheet's cells, as text. */
import { isoText, numberText, type CellFormat } from './cell-formats.js';
import { TextCollector, walkXml } from './xml.js';

/** Rows of cells, counted from 0. An empty row or cell is a hole in its array. */
export type Grid = ((string | undefined)[] | undefined)[];

/** A block of merged cells. Its value is in the top left one. The bounds are inclusive. */
export interface Merge {
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
}

/** What a sheet holds. */
export interface Sheet {
  readonly rows: Grid;
  readonly merges: readonly Merge[];
  /** The first formula whose result is not in the file. */
  readonly uncomputed?: CellPlace;
}

interface CellPlace {
  readonly row: number;
  readonly column: number;
}

/** What a workbook's sheets share. */
export interface SheetContext {
  readonly strings: readonly string[];
  /** The format of each cell style. */
  readonly formats: readonly CellFormat[];
  /** The workbook asks to be calculated when it is opened, so its writer did not calculate it. */
  readonly calculatesOnLoad: boolean;
}

const MAX_ROWS = 1_048_576;

/** Reads the XML of a worksheet. */
export function readSheet(xml: Uint8Array, context: SheetContext): Sheet {
  const rows: Grid = [];
  const merges: Merge[] = [];
  const formulas = formulaTracker();
  const collector = new TextCollector();
  let row = -1;
  let column = -1;
  let cell: { type: string; style: number; formula: boolean; valued: boolean } | undefined;

  walkXml(xml, {
    open(name, attributes) {
      if (cell) {
        cell.formula ||= name === 'f';
        cell.valued ||= name === 'v' || name === 'is';
        collector.open(name);
      } else if (name === 'c') {
        const { r: address, t: type = 'n', s: style = '0' } = attributes();
        if (address) ({ row, column } = placeOf(address));
        else column++;
        cell = { type, style: Number(style), formula: false, valued: false };
      } else if (name === 'row') {
        ({ row } = placeOf(`A${attributes().r ?? row + 2}`));
        column = -1;
      } else if (name === 'mergeCell') {
        const [first = '', last = first] = (attributes().ref ?? '').split(':');
        const { row: top, column: left } = placeOf(first);
        const { row: bottom, column: right } = placeOf(last);
        merges.push({ top, left, bottom, right });
      }
    },
    text: (text) => collector.add(text),
    close(name) {
      collector.close(name);
      if (name !== 'c' || !cell) return;
      const { type, style, formula, valued } = cell;
      cell = undefined;
      const stored = collector.take();
      // Only a formula that gives text can have an empty result.
      const missing = stored === '' && !(valued && /^(str|inlineStr)$/.test(type));
      if (formula) formulas.add({ row, column }, missing ? undefined : stored);
      const text = stored && cellText(stored, type, style, context);
      if (text === '') return;
      const cells = (rows[row] ??= []);
      if (cells[column] !== undefined) throw new Error(`row ${row + 1} has a cell twice`);
      cells[column] = text;
    },
  });
  return { rows, merges, uncomputed: formulas.firstUncomputed(context.calculatesOnLoad) };
}

function cellText(stored: string, type: string, style: number, context: SheetContext): string {
  if (type === 'n') return (context.formats[style] ?? numberText)(stored);
  if (type === 'b') return String(stored === '1' || stored === 'true');
  if (type === 'd') return isoText(stored);
  if (type !== 's') return stored;
  const shared = context.strings[Number(stored)];
  if (shared === undefined) throw new Error(`the shared text ${stored} is missing`);
  return shared;
}

/** An address such as `AB12`. */
function placeOf(address: string): CellPlace {
  const [, letters = '', digits] = /^\$?([A-Z]{1,3})\$?(\d+)$/i.exec(address) ?? [];
  const row = Number(digits) - 1;
  if (!(row >= 0 && row < MAX_ROWS)) throw new Error(`there is no cell ${address.slice(0, 20)}`);
  let column = 0;
  for (let at = 0; at < letters.length; at++) column = column * 26 + (letters.charCodeAt(at) & 31);
  return { row, column: column - 1 };
}

/**
 * A program that can't calculate either leaves a formula's result out, or writes 0 and asks for a
 * calculation on load. A column in which some formula has another result was given true results.
 */
function formulaTracker() {
  let missing: CellPlace | undefined;
  const firstZero = new Map<number, CellPlace>();
  const withResults = new Set<number>();
  return {
    add(place: CellPlace, result: string | undefined) {
      if (result === undefined) missing ??= place;
      else if (result !== '0') withResults.add(place.column);
      else if (!firstZero.has(place.column)) firstZero.set(place.column, place);
    },
    firstUncomputed(calculatesOnLoad: boolean) {
      const zeros = calculatesOnLoad ? [...firstZero.values()] : [];
      return missing ?? zeros.find(({ column }) => !withResults.has(column));
    },
  };
}
