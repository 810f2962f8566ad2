/** Types what was read for one source, checks it, and stages the table's next version. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { fileList, literal } from '@mw/partitioned-store/duckdb/internal';
import { rowsIn, type Warehouse } from '@mw/partitioned-store/internal';
import { countText } from '@mw/partitioned-store/text';
import { stageKeyed, type KeyedChange, type StagedKeyed } from '../keyed/store.js';
import { allowsRejects, rejectLimit } from '../source/declaration.js';
import { rejectsTableName } from '../table/ledger.js';
import { lastChangesSql, type Changes } from './changes.js';
import { databaseShape } from './declaration.js';
import type { DatabaseTarget, Extract } from './extract.js';
import type { MatchedTable } from './match-table.js';
import { Spool, unescaped } from './spool.js';
import { declaredNames, derivedColumns, keyColumns, PROBLEM, rawCell } from './typed-rows.js';
import { rejectsSql, sameKey, tooManyRejects, typedSql } from './typed-rows.js';

/** Where the work is done. */
export interface Workbench {
  readonly session: Session;
  readonly scratch: string;
  readonly warehouse: Warehouse;
  readonly now?: Date;
  /** For a dry run: a folder for the new data files. */
  readonly keepIn?: string;
}

/** A staged version, and the number of rows in its rejects. */
export type StagedExtract = StagedKeyed & { readonly rejected: number };

const HAS_REJECTS = 'mw: a row is a reject';

const countOf = async (session: Session, rows: string) =>
  (await session.row<{ n: number }>(`select count(*)::double as n from (${rows})`)).n;

/** Whether the stored rows have each value that the changes leave out. A reject's are not there. */
export async function canApply(
  session: Session,
  { stored }: DatabaseTarget,
  table: MatchedTable,
  changes: Changes,
): Promise<boolean> {
  if (changes.isIncomplete || !stored) return false;
  if (!changes.lacksValues) return true;
  const kept = table.columns.map((_, n) => `kept${n}`).join(' or ');
  const unknown = `from (from (${lastChangesSql(table, changes)}) where ${kept}) as texts
    anti join (${scanSql(stored)}) as stored on ${sameKey({ table, timezone: session.timezone })}`;
  return (await countOf(session, unknown)) === 0;
}

/** Throws, and leaves nothing staged, if the rows must not be loaded. */
export async function stageExtract(bench: Workbench, extract: Extract): Promise<StagedExtract> {
  const { session, warehouse } = bench;
  const { target, table, rows } = extract;
  const { name, source, stored } = target;
  const typing = {
    table,
    derived: await derivedColumns(session, table),
    timezone: session.timezone,
  };
  const storedRejects = await warehouse.latest(rejectsTableName(name));
  const hasRejectsTable = storedRejects !== undefined || allowsRejects(source);
  const stage = (change: Pick<KeyedChange, 'rows' | 'keys'>, rejects: string) =>
    stageKeyed(
      session,
      { warehouse, name, table: stored, keepIn: bench.keepIn && join(bench.keepIn, name) },
      {
        ...change,
        shape: databaseShape(source),
        key: table.key,
        unique: keepsKeysApart(table),
        history: source.history,
        clock: bench.now?.getTime(),
        rejects: hasRejectsTable ? { rows: rejects } : undefined,
      },
    );

  const changes = rows instanceof Spool ? undefined : rows;
  const last = rows instanceof Spool ? rows.sql(table.columns.length) : lastChangesSql(table, rows);
  const typed = changes
    ? typedSql(`from (${last}) where not deleted`, {
        ...typing,
        stored: changes.lacksValues && stored ? scanSql(stored) : undefined,
      })
    : typedSql(last, typing);

  // A first load reads its rows once, so it goes straight from the spool unless it meets a reject.
  if (!stored && !allowsRejects(source)) {
    const sound = `select ${declaredNames(table)} from (${typed})
      where case when ${PROBLEM} is null then true else error(${literal(HAS_REJECTS)}) end`;
    try {
      return {
        ...(await stage({ rows: sound }, `${rejectsSql(typed, table)} limit 0`)),
        rejected: 0,
      };
    } catch (error) {
      if (!(error instanceof MwError) || !error.problem.includes(HAS_REJECTS)) throw error;
    }
  }

  const file = join(bench.scratch, `${randomUUID()}.parquet`);
  await session.run(`copy (${typed}) to ${literal(file)} (format parquet)`);
  const all = `from read_parquet(${fileList([file])}, hive_partitioning = false)`;
  const sound = `select ${declaredNames(table)} ${all} where ${PROBLEM} is null`;
  let rejects = rejectsSql(all, table);
  let keys;
  if (changes && changes.truncatedAt === undefined) {
    const values = keyColumns(typing).map((column) => `${column.value} as ${column.name}`);
    await session.define(
      'table',
      'changed',
      `select distinct ${values.join(', ')} from (${last}) as texts`,
    );
    keys = 'from changed where columns(*) is not null';
    if (storedRejects)
      rejects += ` union all ${unchangedRejects(scanSql(storedRejects), last, table)}`;
  }

  const staged = await stage({ rows: sound, keys }, rejects);
  try {
    const rejected = await countOf(session, rejects);
    const read = staged.counts.after + rejected;
    if (rejected > rejectLimit(source, read))
      throw await tooManyRejects(session, rejects, table, { rejected, read });
    if (!changes) checkNotEmptied(extract, staged);
    // The rejects that an erasure keeps out are counted with its rows.
    const kept = staged.rejects ? rowsIn(staged.rejects.content) : rejected;
    const erased = staged.counts.erased + rejected - kept;
    return { ...staged, counts: { ...staged.counts, erased }, rejected: kept };
  } catch (error) {
    await staged.abandon();
    throw error;
  }
}

/** Whether keys that differ in the database are sure to differ once they are typed. */
function keepsKeysApart({ isUnique, columns }: MatchedTable): boolean {
  const keepsApart = columns.every(
    ({ isKey, type, remote }) =>
      !isKey || type === 'text' || (type === remote.types[0] && type !== 'double'),
  );
  return isUnique && keepsApart;
}

function unchangedRejects(rejects: string, changes: string, { columns }: MatchedTable): string {
  const same = columns.flatMap(({ isKey, name }, n) =>
    isKey ? `${rawCell('rejects.raw', name)} = ${unescaped(`texts.c${n}`)}` : [],
  );
  return `from (${rejects}) as rejects anti join (${changes}) as texts on ${same.join(' and ')}`;
}

/** A snapshot that lacks most of the rows is more likely of the wrong database than true. */
function checkNotEmptied({ target: { source } }: Extract, { counts }: StagedKeyed): void {
  const { before, deleted } = counts;
  if (deleted <= before / 2 || source.on_change === 'replace') return;
  const problem = `this snapshot of ${source.from} would remove ${countText(deleted)} of ${countText(before)} rows`;
  throw new MwError('EMPTIED', problem, {
    hint: 'Nothing was loaded. If they were deleted on purpose, give the source `on_change: replace`.',
  });
}
