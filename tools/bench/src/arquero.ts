/** The seven jobs in arquero, on one thread. It reads the stored table with the same reader as ours. */
import { join } from 'node:path';
import type { FileSet } from '@mw/partitioned-store';
import { readParquet } from '@mw/partitioned-store/parquet';
import { op, table, type ColumnTable } from 'arquero';

const JOBS: Record<string, (events: ColumnTable) => ColumnTable> = {
  event_count_by_type: (events) => events.groupby('event_type').count(),
  country_event_count: (events) =>
    events.groupby('country').rollup({ n: op.count(), sessions: op.distinct('session_id') }),
  revenue_by_category: (events) =>
    events.groupby('category_name').rollup({
      total: op.sum('price'),
      n: op.count(),
      mean: op.mean('price'),
      min: op.min('price'),
      max: op.max('price'),
    }),
  total_events_by_day: (events) => events.groupby('event_date').count(),
  daily_active_users: (events) =>
    events
      .derive({ who: 'd.user_id == null ? d.session_id : d.user_id' })
      .groupby('event_date')
      .rollup({ n: op.distinct('who') }),
  top_products: (events) =>
    events.groupby('product_id').rollup({
      n: op.count(),
      sessions: op.distinct('session_id'),
      mean: op.mean('price'),
      total: op.sum('price'),
    }),
  session_depth: (events) =>
    events.groupby('session_id').count({ as: 'depth' }).groupby('depth').count(),
};

/** Returns the number of rows in the result. Prices are doubles here, which is less work. */
export async function runInArquero(
  job: string,
  stored: FileSet,
  names: readonly string[],
  rows: number,
): Promise<number> {
  const columns = names.map((name) => [name, new Array<unknown>(rows)] as const);
  const decimal = (units: bigint, scale: number) => Number(units) / 10 ** scale;
  let filled = 0;
  for (const { path, partition } of stored.files) {
    for await (const batch of readParquet(join(stored.dir, path), { columns: names, decimal })) {
      for (const [name, column] of columns) {
        const vector = batch.columns.get(name);
        if (!vector) column.fill(partition[name], filled, filled + batch.rows);
        else
          for (let n = 0; n < batch.rows; n++)
            column[filled + n] = vector.values[vector.indices[n] ?? 0];
      }
      filled += batch.rows;
    }
  }
  return JOBS[job]?.(table(Object.fromEntries(columns))).objects().length ?? 0;
}
