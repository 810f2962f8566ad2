/** Runs checks on a set of data files, which need not be published. */
import { MwError, type FileSet, type PartitionKey } from '@mw/partitioned-store';
import { scanSql, SqlError, type Row, type Session } from '@mw/partitioned-store/duckdb';
import {
  emptySql,
  findVolatility,
  identifier,
  type Volatility,
} from '@mw/partitioned-store/duckdb/internal';
import { partitionKey, sortKeys, withLocation } from '@mw/partitioned-store/internal';
import { counted } from '@mw/partitioned-store/text';
import type { Model } from '../model/model.js';
import { volatileUse, type VolatileUse } from '../plan/clock.js';
import { includes, type Scope } from '../plan/scope.js';
import { checkIsRowLocal, columnNamed, type Check, type Severity } from './check.js';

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

/** A check, and the partitions to run it on. */
export interface CheckRun {
  readonly check: Check;
  readonly scope: Scope;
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
  const rowsIn = (scope: Scope) => {
    const wanted = includes(scope);
    return `(${scanSql({ ...table, files: table.files.filter((file) => wanted(partitionKey(table, file))) })})`;
  };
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
  const mayFail = await checksThatMayFail(session, runs, rowsIn);
  const [partition] = table.partitionBy;
  const key = partition === undefined ? 'null' : `${identifier(partition)}::varchar`;

  const checked: Checked[] = [];
  for (const { check, scope } of runs) {
    const place = { file: model.file, line: check.line };
    let counts: { key: PartitionKey; n: number }[] = [];
    let rows: Row[] = [];
    try {
      if (mayFail.has(check)) {
        const failing = `(${failingRows(check, rowsIn(scope), referenced, place)})`;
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

/**
 * The checks that may fail. A quick pass rules out the others: all row checks share one scan, and
 * keys are compared as hashes.
 */
async function checksThatMayFail(
  session: Session,
  runs: readonly CheckRun[],
  rowsIn: (scope: Scope) => string,
) {
  const mayFail = new Set(runs.map(({ check }) => check));
  for (const scope of new Set(runs.map((run) => run.scope))) {
    const checks = runs.filter((run) => run.scope === scope).map(({ check }) => check);
    const tests = checks.flatMap((check, index) => {
      if (check.kind === 'references') return [];
      const keys = check.columns.map(identifier).join(', ');
      const test =
        check.kind === 'row'
          ? `bool_or(${check.broken})`
          : `count(distinct hash(${keys})) < count(*)`;
      return `${test} as "${index}"`;
    });
    if (tests.length === 0) continue;
    try {
      const found = await session.row(`select ${tests.join(', ')} from ${rowsIn(scope)}`);
      for (const [index, check] of checks.entries()) {
        if (index in found && !found[index]) mayFail.delete(check);
      }
    } catch (error) {
      // These checks then run one at a time, which shows which of them has the error.
      if (!(error instanceof SqlError)) throw error;
    }
  }
  return mayFail;
}

function failingRows(
  check: Check,
  rows: string,
  referenced: ReadonlyMap<string, FileSet>,
  place: { file: string; line: number },
): string {
  if (check.kind === 'row') return `from ${rows} where ${check.broken}`;
  const keys = check.columns.map(identifier).join(', ');
  if (check.kind === 'unique') {
    const repeated = `select ${keys} from ${rows} group by all having count(*) > 1`;
    return `from ${rows} semi join (${repeated}) using (${keys})`;
  }
  const target = referenced.get(check.table);
  if (!target) throw new MwError('NOT_BUILT', `${check.table} has not been built`);
  const column = identifier(columnNamed(target, check.column, place));
  return `from ${rows} as own anti join (${scanSql(target)}) as other on own.${keys} = other.${column}
    where own.${keys} is not null`;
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
