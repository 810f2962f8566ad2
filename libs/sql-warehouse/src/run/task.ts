/**
 * A task: one query that computes some partitions of a model. It is plain data, so any process that
 * can read the files can run it.
 */
import { discard, type FileDigests, type FileSet, type Shape } from '@mw/partitioned-store';
import { SqlError, stage, type Session } from '@mw/partitioned-store/duckdb';
import { castList, digestFiles, identifier, literal } from '@mw/partitioned-store/duckdb/internal';
import { partitionKey } from '@mw/partitioned-store/internal';
import type { Binding } from '../model/bind.js';
import { includes, scopeFilter, spread, type Scope } from '../plan/scope.js';

/** What to run, on which files, and where to put the result. */
export interface Task {
  readonly sql: string;
  readonly shape: Shape;
  /**
   * The output partitions to keep. Others may be wrong, because their input files were left out.
   */
  readonly scope: Scope;
  /** For each input, only the files that those partitions depend on. */
  readonly inputs: Readonly<Record<string, FileSet>>;
  /** The output table's folder. */
  readonly dir: string;
  /** A folder within that one to put the files in. */
  readonly folder?: string;
  /** For SQL that reads the clock: the instant to show it, in milliseconds since 1970. */
  readonly clock?: number;
}

/** Data files that no version has yet, and their digests. */
export interface TaskResult {
  readonly staged: FileSet;
  readonly digests: FileDigests;
}

export function taskFor(
  { sql, dir, folder }: Pick<Task, 'sql' | 'dir' | 'folder'>,
  { shape, reach, volatility, clock }: Binding,
  scope: Scope,
  tables: ReadonlyMap<string, FileSet>,
): Task {
  const inputs = [...tables].map(([name, table]): [string, FileSet] => {
    const onInput = reach.get(name);
    const needed = includes(onInput?.kind === 'bands' ? spread(scope, onInput.bands) : 'all');
    const files = table.files.filter((file) => needed(partitionKey(table, file)));
    return [
      name,
      { dir: table.dir, columns: table.columns, partitionBy: table.partitionBy, files },
    ];
  });
  return {
    sql,
    shape,
    scope,
    inputs: Object.fromEntries(inputs),
    dir,
    folder,
    ...(volatility && { clock }),
  };
}

/**
 * Runs a task, which needs a session of its own. The offset of a `SqlError` is counted from the
 * start of the task's SQL.
 */
export async function runTask(
  session: Session,
  { sql, shape, scope, inputs, dir, folder, clock }: Task,
): Promise<TaskResult> {
  if (clock !== undefined) await session.setClock(clock);
  for (const [name, files] of Object.entries(inputs)) await session.expose(name, files);
  const start = await session.define('view', 'mw$model', sql);

  const [partition = ''] = shape.partitionBy;
  const column = identifier(partition);
  const tests = [scopeFilter(scope, column)];
  const given = (await session.describe('from "mw$model"')).find(({ name }) => name === partition);
  if (given?.type.toString().startsWith('TIMESTAMP')) {
    const problem = `the partition column ${partition} has a time of day. Cast it with ::date.`;
    tests[0] = scopeFilter(scope, `${column}::date`);
    tests.push(`if(${column} <> ${column}::date, error(${literal(problem)}), true)`);
  }
  const rows = `select ${castList(shape.columns)} from "mw$model" where (${tests.join(') and (')})`;
  const staged = await stage(session, rows, { dir, folder, partitionBy: shape.partitionBy }).catch(
    (error: unknown) => {
      if (!(error instanceof SqlError)) throw error;
      const offset = (error.offset ?? -1) - start;
      const inside = offset >= 0 && offset < Buffer.byteLength(sql);
      throw new SqlError({ ...error.facts, position: inside ? String(offset) : undefined }, error);
    },
  );
  try {
    return { staged, digests: await digestFiles(session, staged) };
  } catch (error) {
    await discard(staged);
    throw error;
  }
}
