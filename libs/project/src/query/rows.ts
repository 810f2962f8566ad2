/** Rows that are read as they are asked for. */
import type { ResultStream, Row } from '@mw/partitioned-store/duckdb';
import { toRow } from '@mw/partitioned-store/duckdb/internal';

/** Loop over it with `for await`, in constant memory. Each pass reads the newest release. */
export interface Rows<T> extends AsyncIterable<T> {
  toArray(): Promise<T[]>;
}

export function rowsFrom<T>(iterate: () => AsyncGenerator<T>): Rows<T> {
  return {
    [Symbol.asyncIterator]: iterate,
    toArray: async () => {
      const rows: T[] = [];
      for await (const row of iterate()) rows.push(row);
      return rows;
    },
  };
}

/** Turns a query that lends its result to a callback inside out. It ends when the loop does. */
export async function* pull(
  run: (consume: (result: ResultStream) => Promise<void>) => Promise<void>,
): AsyncGenerator<Row> {
  let [release, fail]: [() => void, (error: unknown) => void] = [() => undefined, () => undefined];
  let finished = Promise.resolve();
  const { columns, batches } = await new Promise<ResultStream>((started, refused) => {
    finished = run((result) => {
      started(result);
      return new Promise((resolve, reject) => ([release, fail] = [resolve, reject]));
    });
    finished.catch(refused);
  });
  try {
    for await (const batch of batches) for (const values of batch) yield toRow(columns, values);
  } catch (error) {
    // The query gives it a file and line, and it comes back below.
    fail(error);
  } finally {
    release();
    await finished;
  }
}
