/** Streams a table's rows, with no native code. */
import type { FileSet } from '../log/file-set.js';
import type { Vector } from '../parquet/leaf.js';
import { parserOf, type Scalar } from '../types/scalar.js';
import { columnNamed, type Column } from '../types/schema.js';
import { setField, type Row } from '../types/values.js';
import { compileFilter, mayPass, passingFiles, type Filter, type Predicate } from './filter.js';

/** Which rows and columns to read. `R` states the type of a whole row. */
export interface ScanOptions<R = Row, K extends keyof R = keyof R> {
  /** The default is all of them. */
  readonly columns?: readonly K[];
  /** Files and row groups that can hold no passing row are not read. */
  readonly where?: Filter<NoInfer<R>>;
  readonly signal?: AbortSignal;
}

/** Some rows, as a list of values for each column. */
export interface ColumnBatch<R = Row> {
  readonly rows: number;
  readonly columns: { readonly [K in keyof R]: R[K][] };
}

/** Streams the rows of a snapshot. It holds one row group in memory at a time. */
export async function* scan<R = Row, K extends keyof R = keyof R>(
  table: FileSet,
  options: ScanOptions<R, K> = {},
): AsyncGenerator<Pick<R, K>> {
  for await (const batch of scanColumns(table, options)) {
    const columns = Object.entries<unknown[]>(batch.columns);
    for (let n = 0; n < batch.rows; n++) {
      const row = {};
      for (const [name, values] of columns) setField(row, name, values[n]);
      yield row as Pick<R, K>;
    }
  }
}

/** Like {@link scan}, in batches of columns, which is several times as fast. */
export async function* scanColumns<R = Row, K extends keyof R = keyof R>(
  table: FileSet,
  { columns, where, signal }: ScanOptions<R, K> = {},
): AsyncGenerator<ColumnBatch<Pick<R, K>>> {
  const { readTableFile } = await import('../parquet/table-file.js');
  const predicate = compileFilter(table, where);
  const shown = columns?.map((name) => columnNamed(table, String(name))) ?? table.columns;
  const tested = predicate.flat().map(({ column }) => column);
  const needed = [...new Set([...shown, ...tested])];
  for (const file of passingFiles(table, predicate)) {
    for await (const batch of readTableFile(table, file, {
      columns: needed,
      groups: (recorded) => mayPass(predicate, table, file, recorded),
    })) {
      signal?.throwIfAborted();
      const vectorOf = ({ name }: Column) => batch.columns.get(name) as Vector;
      const chosen = tested.length > 0 ? passingRows(predicate, batch.rows, vectorOf) : undefined;
      const rows = chosen?.length ?? batch.rows;
      if (rows === 0) continue;
      const lists = shown.map((column) => {
        const { values, indices } = vectorOf(column);
        const list = new Array<unknown>(rows);
        for (let n = 0; n < rows; n++) list[n] = values[indices[chosen?.[n] ?? n] ?? 0];
        return [column.name, list];
      });
      yield { rows, columns: Object.fromEntries(lists) as ColumnBatch<Pick<R, K>>['columns'] };
    }
  }
}

function passingRows(predicate: Predicate, rows: number, vectorOf: (column: Column) => Vector) {
  const alternatives = predicate.map((clauses) =>
    clauses.map(({ column, type, passes }) => {
      const { values, indices } = vectorOf(column);
      const parse = parserOf(type, false);
      // Each value of a dictionary is tested once.
      const passing = values.map((value) =>
        passes(value === null ? null : (parse(value) as Scalar)),
      );
      return (row: number) => passing[indices[row] ?? 0];
    }),
  );
  const chosen = [];
  for (let row = 0; row < rows; row++) {
    if (alternatives.some((tests) => tests.every((test) => test(row)))) chosen.push(row);
  }
  return chosen;
}
