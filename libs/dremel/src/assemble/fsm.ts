/** The automaton that says which column to read next. */
import { fieldsOnPath, selectColumns, type Field, type Schema } from '../schema.js';

/** A selected column, and where to go from it. */
export interface State {
  readonly field: Field;
  /**
   * The deepest group that also holds the next column. Any r up to its `maxR` leads to that column.
   */
  readonly common: Field;
  /** For each r of the column's next entry, the index of a state. One past the last is END. */
  readonly next: readonly number[];
}

/** The states in schema order. A record starts at the first. */
export type Fsm = readonly State[];

/** All transitions from one state to another. */
export interface Arrow {
  readonly from: number;
  readonly to: number;
  readonly levels: readonly number[];
}

/** Which columns to read. */
export interface Selection {
  /** Columns, or groups for all beneath them, in any order. The default is every column. */
  readonly select?: readonly string[];
}

export function buildFsm(schema: Schema, { select }: Selection = {}): Fsm {
  const paths = selectColumns(schema, select).map(fieldsOnPath);
  const firstBeneath = new Map<Field, number>();
  return paths.map((path, index) => {
    for (const field of path) if (!firstBeneath.has(field)) firstBeneath.set(field, index);
    const common =
      path.findLast((field, depth) => paths[index + 1]?.[depth] === field) ?? schema.root;
    const repeats = path.filter(({ kind }) => kind === 'repeated');
    const next = [schema.root, ...repeats].map((field) =>
      field.maxR <= common.maxR ? index + 1 : (firstBeneath.get(field) ?? index),
    );
    return { field: path.at(-1) ?? schema.root, common, next };
  });
}

/** A state's column path, or `END`. */
export function stateName(fsm: Fsm, index: number): string {
  return fsm[index]?.field.path ?? 'END';
}

export function arrowsOf(fsm: Fsm): Arrow[] {
  return fsm.flatMap(({ next }, from) =>
    Array.from(new Set(next), (to) => ({
      from,
      to,
      levels: next.flatMap((each, r) => (each === to ? r : [])),
    })),
  );
}

/** The automaton as a Mermaid flowchart. */
export function fsmMermaid(fsm: Fsm): string {
  // Mermaid interprets markup in labels, so write special characters as `#<code point>;`.
  const label = (text: string) =>
    text.replace(/[^\p{L}\p{N} ._-]/gu, (char) => `#${char.codePointAt(0) ?? 0};`);
  return [
    'flowchart LR',
    ...fsm.map(({ field }, n) => `  s${n}["${label(field.path)}<br>max r ${field.maxR}"]`),
    `  s${fsm.length}(["END"])`,
    ...arrowsOf(fsm).map(({ from, to, levels }) => `  s${from} -->|"${levels.join(', ')}"| s${to}`),
  ].join('\n');
}
