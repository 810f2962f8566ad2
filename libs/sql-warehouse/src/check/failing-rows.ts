/** The SQL that finds the rows that fail a check. */
import { MwError, type DataFile, type FileSet } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { partitionKey, rowsOfFiles } from '@mw/partitioned-store/internal';
import { unlessSqlError } from '../model/bind.js';
import { includes, type Scope } from '../plan/scope.js';
import { columnNamed, type Check } from './check.js';

/** A check, and the partitions to run it on. */
export interface CheckRun {
  readonly check: Check;
  readonly scope: Scope;
  /** Set if it passed on all other files of the table. Only the rows of these can have broken it. */
  readonly added?: readonly DataFile[];
  /** The paths of the only other files that can have the same key as one of those rows, if known. */
  readonly rivals?: readonly string[];
  /** How many rows failed it in the other partitions. They count towards its `allow`. */
  readonly elsewhere?: number;
}

function filesIn(table: FileSet, scope: Scope): DataFile[] {
  const wanted = includes(scope);
  return table.files.filter((file) => wanted(partitionKey(table, file)));
}

const rowsIn = (table: FileSet, files: readonly DataFile[]) => `(${scanSql({ ...table, files })})`;

export const rowsOf = (table: FileSet, scope: Scope): string =>
  rowsIn(table, filesIn(table, scope));

/**
 * The checks that may fail. A quick pass rules out the others: checks of the same rows share one
 * scan, keys are compared as hashes, and only new keys are looked up.
 */
export async function checksThatMayFail(
  session: Session,
  table: FileSet,
  runs: readonly CheckRun[],
  referenced: ReadonlyMap<string, FileSet>,
): Promise<Set<Check>> {
  const byRows = new Map<string, { check: Check; test: string }[]>();
  for (const run of runs) {
    const found = quickTest(table, run, referenced);
    if (found) byRows.set(found.rows, [...(byRows.get(found.rows) ?? []), { ...run, ...found }]);
  }
  const mayFail = new Set(runs.map(({ check }) => check));
  for (const [rows, tests] of byRows) {
    const list = tests.map(({ test }, n) => `${test} as "${n}"`);
    // After an error these checks run one at a time, which shows which of them has it.
    const found = await session.row(`select ${list.join(', ')} from ${rows}`).catch(unlessSqlError);
    for (const [n, { check }] of tests.entries()) if (found && !found[n]) mayFail.delete(check);
  }
  return mayFail;
}

/** An aggregate over some rows that is true if the check may fail. */
function quickTest(
  table: FileSet,
  { check, scope, added, rivals }: CheckRun,
  referenced: ReadonlyMap<string, FileSet>,
): { rows: string; test: string } | undefined {
  let files = filesIn(table, scope);
  const newRows = rowsIn(table, added ?? files);
  if (check.kind === 'table') return undefined;
  if (check.kind === 'row') return { rows: newRows, test: `bool_or(${check.broken})` };
  if (check.kind === 'references') {
    const target = referenced.get(check.table);
    const isKnown = target?.columns.some(
      ({ name }) => name.toLowerCase() === check.column.toLowerCase(),
    );
    const failing =
      added && isKnown && failingRows(check, newRows, referenced, { file: '', line: 0 });
    return failing ? { rows: `(${failing})`, test: 'count(*) > 0' } : undefined;
  }
  const keys = check.columns.map(identifier).join(', ');
  const test = `count(distinct hash(${keys})) < count(*)`;
  if (added && rivals) {
    const paths = new Set([...rivals, ...added.map(({ path }) => path)]);
    files = files.filter(({ path }) => paths.has(path));
  }
  const isFew = added && rowsOfFiles(added) < rowsOfFiles(files) / 4;
  return {
    rows: rowsIn(table, files) + (isFew ? ` semi join ${newRows} using (${keys})` : ''),
    test,
  };
}

/** A `SELECT` of those of `rows` that fail a check. */
export function failingRows(
  check: Check,
  rows: string,
  referenced: ReadonlyMap<string, FileSet>,
  place: { file: string; line: number },
): string {
  // `group by ()` refuses a column outside an aggregate, and gives one row even for no rows.
  if (check.kind === 'table')
    return `from (select ${check.broken} as broken from ${rows} group by ()) where broken`;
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
