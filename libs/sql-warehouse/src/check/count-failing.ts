/** Counts the rows that fail a check, and holds the count against the check's `allow`. */
import type { FileSet, PartitionKey } from '@mw/partitioned-store';
import type { Row, Session } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import type { Scope } from '../plan/scope.js';
import { allowedRows, type Check } from './check.js';
import { rowsOf, type CheckRun } from './failing-rows.js';

const ROWS_SHOWN = 5;

/** How many rows fail in each partition, and the first few of them. */
interface Failing {
  readonly byPartition: ReadonlyMap<PartitionKey, number>;
  readonly rows: readonly Row[];
}

export const total = (byPartition: Failing['byPartition']): number =>
  [...byPartition.values()].reduce((sum, n) => sum + n, 0);

/** @param sql A `SELECT` of the failing rows. */
export async function findFailing(
  session: Session,
  { partitionBy }: FileSet,
  check: Check,
  sql: string,
): Promise<Failing> {
  const [partition] = check.kind === 'table' ? [] : partitionBy;
  const key = partition === undefined ? 'null' : `${identifier(partition)}::varchar`;
  const counts = await session.rows<{ key: PartitionKey; n: number }>(
    `select ${key} as key, count(*)::double as n from (${sql}) group by 1`,
  );
  const byPartition = new Map(counts.map(({ key, n }) => [key, n]));
  if (counts.length === 0 || check.kind === 'table') return { byPartition, rows: [] };
  const order = [...partitionBy, ...check.columns].map(identifier).join(', ') || 'all';
  return {
    byPartition,
    rows: await session.rows(`from (${sql}) order by ${order} limit ${ROWS_SHOWN}`),
  };
}

/**
 * An `allow` is for the whole table, though only some partitions may have been looked at. Once it
 * is exceeded they all are, so that the result is that of a clean build.
 * @param mayFail False if the rows in the run's scope are known to pass.
 */
export async function withAllowance(
  session: Session,
  table: FileSet,
  { check, scope, elsewhere = 0 }: CheckRun,
  mayFail: boolean,
  find: (scope: Scope) => Promise<Failing>,
): Promise<Failing & { scope: Scope; tolerated: number }> {
  const found = mayFail ? await find(scope) : { byPartition: new Map(), rows: [] };
  const failing = elsewhere + total(found.byPartition);
  if (!check.allow || failing === 0) return { ...found, scope, tolerated: 0 };
  const { rows } =
    typeof check.allow === 'number'
      ? { rows: 0 }
      : await session.row<{ rows: number }>(
          `select count(*)::double as rows from ${rowsOf(table, 'all')}`,
        );
  if (failing <= allowedRows(check.allow, rows)) return { ...found, scope, tolerated: failing };
  return elsewhere > 0
    ? { ...(await find('all')), scope: 'all', tolerated: 0 }
    : { ...found, scope, tolerated: 0 };
}
