/** Assembly, one step for each entry read. */
import type { Columns, Entry } from '../column.js';
import { stringifyJson } from '../json.js';
import type { Field, Schema } from '../schema.js';
import type { NestedRecord } from '../values.js';
import { assemble, recordReader } from './assemble.js';
import { buildFsm, type Selection } from './fsm.js';
import { readersOf } from './reader.js';

/** What reading one entry did. */
export interface Step {
  /** Counted from 1. */
  readonly record: number;
  readonly column: string;
  /** The entry's index in its column, counted from 0. */
  readonly index: number;
  /** Its value, unless that is null, was added to the record. */
  readonly entry: Entry;
  readonly nextR: number;
  /** Null for END. */
  readonly nextColumn: string | null;
  /**
   * How many groups were open before this step. `begun` and `ended` are those that it opened and
   * closed.
   */
  readonly depth: number;
  readonly begun: readonly string[];
  readonly ended: readonly string[];
  /** The record after this step. It is put together when it is asked for. */
  readonly soFar: NestedRecord;
}

/** The steps of {@link assemble}. Damaged columns fail before the first. */
export function* trace(schema: Schema, columns: Columns, selection?: Selection): Generator<Step> {
  const { length } = assemble(schema, columns, selection);
  const readers = readersOf(buildFsm(schema, selection), columns);
  const paths = (fields: readonly Field[]) => fields.map(({ path }) => path);
  for (let record = 1; record <= length; record++) {
    const atStart = readers.map((reader) => ({ ...reader }));
    let depth = 0;
    let steps = 0;
    for (let reader = readers[0]; reader;) {
      const index = reader.entry++;
      const count = ++steps;
      const { path, field } = reader;
      const r = reader.r[index] ?? 0;
      const d = reader.d[index] ?? 0;
      const nextR = reader.r[index + 1] ?? 0;
      const value = d === field.maxD ? (reader.values[reader.value++] ?? null) : null;
      const opened = Math.min(reader.present[d] ?? 0, path.length - 1);
      const kept = Math.min(opened, reader.shared[nextR] ?? 0);
      reader = readers[reader.next[nextR] ?? 0];
      yield {
        record,
        column: field.path,
        index,
        entry: [value, r, d],
        nextR,
        depth,
        nextColumn: reader?.field.path ?? null,
        begun: paths(path.slice(depth, opened)),
        ended: paths(path.slice(kept, opened)).reverse(),
        get soFar() {
          return recordReader(
            atStart.map((each) => ({ ...each })),
            schema.explicit,
          )(record, count);
        },
      };
      depth = kept;
    }
  }
}

/**
 * Steps as indented lines of text.
 * @param before The number of records in earlier batches.
 */
export function* traceLines(steps: Iterable<Step>, before = 0): Generator<string> {
  let current = 0;
  for (const { record, column, entry, nextR, nextColumn, depth, begun, ended } of steps) {
    const [value, r, d] = entry;
    const inner = depth + begun.length;
    const line = (level: number, text: string) => '  '.repeat(level + 1) + text;
    if (record !== current) yield `record ${before + (current = record)}`;
    yield* begun.map((path, n) => line(depth + n, `begin ${path}`));
    const read = `${column} = ${value === null ? 'NULL' : stringifyJson(value)} (r ${r}, d ${d})`;
    yield line(inner, `${read}; next r ${nextR} -> ${nextColumn ?? 'END'}`);
    yield* ended.map((path, n) => line(inner - n - 1, `end ${path}`));
  }
}
