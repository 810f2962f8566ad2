/** Runs checks on a set of data files, which need not be published. */
import { MwError, type FileSet, type PartitionKey } from '@mw/partitioned-store';
import type { Row, Session } from '@mw/partitioned-store/duckdb';
import {
  emptySql,
  findVolatility,
  identifier,
  type Volatility,
} from '@mw/partitioned-store/duckdb/internal';
import { sortKeys, withLocation } from '@mw/partitioned-store/internal';
import { counted } from '@mw/partitioned-store/text';
import type { Model } from '../model/model.js';
import { volatileUse, type VolatileUse } from '../plan/clock.js';
import { checkIsRowLocal, type Check, type Severity } from './check.js';
import { checksThatMayFail, failingRows, rowsOf, type CheckRun } from './failing-rows.js';

const ROWS_SHOWN = 5;

/** The result of one check. */
export interface CheckResult {
  readonly table: string;
  readonly name: string;
  readonly severity: Severity;
  readonly file: string;
  readonly line: number;
  /** How many rows fail the check. With 0, it passed. */
  readonly violations: number;
  /** The partitions that they are in. `*` stands for an unpartitioned table. */
  readonly partitions: readonly PartitionKey[];
  /** The first few of them. */
  readonly rows: readonly Row[];
}

export interface Checked extends CheckRun {
  readonly result: CheckResult;
  readonly byPartition: ReadonlyMap<PartitionKey, number>;
  readonly use: VolatileUse;
}

/** Whether a check can be run on each partition separately. */
export function isLocal(check: Check, { partitionBy: [partition] }: FileSet): boolean {
  return (
    check.kind !== 'unique' ||
    check.columns.some((name) => name.toLowerCase() === partition?.toLowerCase())
  );
}

/** @param referenced The tables that `references` checks look values up in. */
export async function runChecks(
  session: Session,
  model: Model,
  table: FileSet,
  runs: readonly CheckRun[],
  referenced: ReadonlyMap<string, FileSet>,
  clock: number,
): Promise<Checked[]> {
  const volatile = new Map<Check, Volatility>();
  for (const { check } of runs) {
    if (check.kind !== 'row' || check.expect === undefined) continue;
    try {
      await checkIsRowLocal(session, check.expect);
      const sql = `from (${emptySql(table.columns)}) where ${check.broken}`;
      const volatility = await findVolatility(session, sql);
      if (volatility) volatile.set(check, volatility);
    } catch (error) {
      session.signal?.throwIfAborted();
      throw withLocation(error, { file: model.file, line: check.line });
    }
  }
  if (volatile.size > 0) await session.setClock(clock);
  const mayFail = await checksThatMayFail(session, table, runs, referenced);
  const [partition] = table.partitionBy;
  const key = partition === undefined ? 'null' : `${identifier(partition)}::varchar`;

  const checked: Checked[] = [];
  for (const { check, scope } of runs) {
    const place = { file: model.file, line: check.line };
    let counts: { key: PartitionKey; n: number }[] = [];
    let rows: Row[] = [];
    try {
      if (mayFail.has(check)) {
        const failing = `(${failingRows(check, rowsOf(table, scope), referenced, place)})`;
        counts = await session.rows(
          `select ${key} as key, count(*)::double as n from ${failing} group by 1`,
        );
        const order = [...table.partitionBy, ...check.columns].map(identifier).join(', ');
        if (counts.length > 0)
          rows = await session.rows(
            `from ${failing} order by ${order || 'all'} limit ${ROWS_SHOWN}`,
          );
      }
    } catch (error) {
      session.signal?.throwIfAborted();
      throw withLocation(error, place);
    }
    const byPartition = new Map(counts.map(({ key, n }) => [key, n]));
    const partitions = sortKeys(byPartition.keys()).map((each) =>
      partition === undefined ? '*' : each,
    );
    const violations = counts.reduce((total, { n }) => total + n, 0);
    const { name, severity } = check;
    checked.push({
      check,
      scope,
      byPartition,
      use: volatileUse(volatile.get(check), clock),
      result: { table: model.name, name, severity, ...place, violations, partitions, rows },
    });
  }
  return checked;
}

/** The error of a table whose checks failed, if any did. */
export function checkFailure(results: readonly CheckResult[]): MwError | undefined {
  const failed = results.filter(
    ({ severity, violations }) => severity === 'error' && violations > 0,
  );
  const [first] = failed;
  if (!first) return undefined;
  const each = failed.map(({ name, violations }) => `${name} (${counted(violations, 'row')})`);
  return new MwError('CHECK_FAILED', `check failed: ${each.join('; ')}`, {
    file: first.file,
    line: first.line,
    table: first.table,
  });
}
