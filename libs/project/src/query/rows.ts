/** Rows that are read as they are asked for. */
import type { ResultStream, Row } from '@mw/partitioned-store/duckdb';
import { toRow } from '@mw/partitioned-store/duckdb/internal';

/**
 * Rows to loop over with `for await`, in constant memory. Each new loop reads the newest release.
 */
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

/**
 * Gives the rows of a query as an async generator. `run` passes its result to a callback, and
 * closes the query when that returns, so the callback waits until the loop over the rows has ended.
 */
export async function* iterateRows(
  run: (consume: (result: ResultStream) => Promise<void>) => Promise<void>,
): AsyncGenerator<Row> {
  let close: () => void = () => undefined;
  let fail: (error: unknown) => void = () => undefined;
  let finished = Promise.resolve();
  const { columns, batches } = await new Promise<ResultStream>((started, refused) => {
    finished = run((result) => {
      started(result);
      return new Promise((resolve, reject) => {
        close = resolve;
        fail = reject;
      });
    });
    finished.catch(refused);
  });
  try {
    for await (const batch of batches) for (const values of batch) yield toRow(columns, values);
  } catch (error) {
    // `run` adds the file and line to the error, and `await finished` then throws it.
    fail(error);
  } finally {
    close();
    await finished;
  }
}
