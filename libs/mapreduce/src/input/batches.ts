/** Reads a split's rows in batches. Each batch has its own loop over its rows. */
import { MwError } from '@mw/partitioned-store';
import type { Vector } from '@mw/partitioned-store/parquet';
import { Decimal } from '../decimal.js';
import type { Split } from './split.js';

export interface RowBatch {
  readonly count: number;
  /** Builds one row. */
  readonly rowAt: (index: number) => unknown;
  /** Calls `visit` for every row, and keeps the index of the current row in `position[0]`. */
  readonly forEach: (visit: (row: unknown) => void, position: Int32Array) => void;
}

/** Each reader is loaded only for its format, which keeps a worker quick to start. */
export async function* readBatches(
  split: Split,
  columns: readonly string[] | undefined,
): AsyncGenerator<RowBatch> {
  if (split.format === 'parquet') {
    yield* parquetBatches(split, columns);
  } else if (split.format === 'text') {
    const { readLines } = await import('./text.js');
    for await (const lines of readLines(split))
      yield listBatch(lines.map((line) => ({ file: split.name, line })));
  } else {
    const { readCsv, readJsonLines } = await import('./records.js');
    for await (const rows of split.format === 'csv'
      ? readCsv(split, columns)
      : readJsonLines(split))
      yield listBatch(rows);
  }
}

function listBatch(rows: readonly unknown[]): RowBatch {
  return {
    count: rows.length,
    rowAt: (index) => rows[index],
    forEach: (visit, position) => {
      for (let n = 0; n < rows.length; n++) visit(rows[(position[0] = n)]);
    },
  };
}

async function* parquetBatches(
  { path, start, end, whole, table }: Split,
  wanted: readonly string[] | undefined,
) {
  const { readParquet, readTableFile } = await import('@mw/partitioned-store/parquet');
  const options = {
    range: whole ? undefined : ([start, end] as const),
    decimal: (units: bigint, scale: number) => new Decimal(units, scale),
    mapsAsObjects: true,
  };
  const batches = table
    ? readTableFile(table, table.file, { ...options, columns: table.columns })
    : readParquet(path, { ...options, columns: wanted });
  for await (const batch of batches) {
    const all = (table ? undefined : wanted) ?? [...batch.columns.keys()];
    const vectors = all.map((name): Vector => {
      const stored = batch.columns.get(name);
      if (stored) return stored;
      throw new MwError('UNKNOWN_COLUMN', `the file has no column ${name}`);
    });
    const loop = loopFor(all);
    yield {
      count: batch.rows,
      rowAt: (row: number) =>
        Object.fromEntries(
          vectors.map(({ values, indices }, n) => [all[n] ?? '', values[indices[row] ?? 0]]),
        ),
      forEach: (visit, position) => loop(vectors, batch.rows, visit, position),
    } satisfies RowBatch;
  }
}

type Loop = (
  vectors: readonly Vector[],
  count: number,
  visit: (row: unknown) => void,
  position: Int32Array,
) => void;

const loops = new Map<string, Loop>();

/**
 * Generates a loop that builds each row as an object literal. V8 can then inline `map` and avoid
 * allocating the row.
 */
function loopFor(names: readonly string[]): Loop {
  const id = JSON.stringify(names);
  let loop = loops.get(id);
  if (!loop) {
    const locals = names.map(
      (_, c) => `const v${c} = vectors[${c}].values, i${c} = vectors[${c}].indices;`,
    );
    // In an object literal, `__proto__` sets the prototype unless it is a computed key.
    const fields = names.map(
      (name, c) =>
        `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: v${c}[i${c}[n]]`,
    );
    const body = `${locals.join('')} for (let n = 0; n < count; n++) { position[0] = n; visit({${fields.join()}}); }`;
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- names go in as JSON strings
    loop = new Function('vectors', 'count', 'visit', 'position', body) as Loop;
    loops.set(id, loop);
  }
  return loop;
}
