/** Reads files into a typed work table, a batch at a time. */
import type { DataFile, DataType } from '@mw/partitioned-store';
import { placed } from '@mw/partitioned-store/internal';
import type { Batch, Reading, TextRows } from './batch.js';
import type { DeclaredColumn } from './declared.js';
import { batchesOf } from './formats.js';
import { matchHeader } from './header.js';
import { declaredSpelling, isSpelt, learnSpellings } from './learn.js';
import { settleRepeatedTimes, type Spellings } from './learn.js';
import { stageSpans } from './stage-rows.js';
import type { Surveyed } from './survey.js';
import { castSql, fieldTypes, PROBLEM, type RowRules } from './typed-rows.js';
import { fillTable } from './work-table.js';

/** What became of one file's rows. */
export interface Tally {
  readonly rows: number;
  readonly rejected: number;
  readonly rejects?: DataFile;
  /** Its last line was still being written, and was left for the next load. */
  readonly unfinished?: boolean;
}

/** What an ingest works with, and where it puts what it makes. */
export interface Ingest extends Reading {
  readonly dir: string;
  readonly rejectsDir: string;
  /** The table's undeclared columns. Those that a file brings are added. */
  readonly extras: Map<string, DataType>;
  /** Staged files are reported at once, so that a later failure can discard them. */
  readonly onStaged: (files: readonly DataFile[]) => void;
  readonly onTally: (file: Surveyed, tally: Tally) => void;
}

/** One file's rows in the work table. They are contiguous and in order. */
export interface Span {
  readonly file: number;
  readonly firstRowId: bigint;
  readonly rows: bigint;
  /** The columns in which a cast failed first. */
  readonly failed: readonly number[] | null;
}

export async function ingestFiles(job: Ingest, files: readonly Surveyed[]): Promise<void> {
  for await (const batch of batchesOf(files, job)) {
    await ingestBatch(job, batch).catch((error: unknown) => {
      job.session.signal?.throwIfAborted();
      throw batch.types ? placed(error, { file: batch.files[0]?.path }) : error;
    });
  }
}

/**
 * Files are first read as declared. Only one with a number or date that then fails is studied for
 * its own way of writing them, and read again.
 */
async function ingestBatch(job: Ingest, given: Batch, learnt?: Spellings): Promise<void> {
  const { session, columns } = job;
  const { batch, plan } = await fillTable(job, 'typed', given, (each) => {
    const rules = rulesFor(job, each);
    const spelling = (column: DeclaredColumn) =>
      learnt?.get(column.name) ?? declaredSpelling(job, each, column);
    return {
      rules,
      types: fieldTypes(each, rules),
      select: (rows: TextRows) => castSql(rows, rules, spelling),
    };
  });
  const spans = await session.rows<Span>(
    `select file, min(rowid) as "firstRowId", count(*) as rows,
       list(distinct ${PROBLEM}) filter (${PROBLEM} >= 0) as failed
     from typed group by file order by file`,
  );

  const again = new Map<string, { spellings: Spellings; files: Surveyed[] }>();
  const settled = new Map<Surveyed, Span>();
  const only = (files: Surveyed[]) =>
    files.length === batch.files.length ? batch : { ...batch, files, thorough: undefined };
  for (const span of spans) {
    const file = batch.files[span.file];
    if (!file) continue;
    const doubtful = span.failed?.some((index) => isSpelt(columns[index])) && !learnt;
    const spellings =
      doubtful && (await learnSpellings(job, only([file]), (each) => rulesFor(job, each)));
    if (spellings) {
      const key = JSON.stringify([...spellings]);
      const group = again.get(key) ?? { spellings, files: [] };
      again.set(key, group);
      group.files.push(file);
    } else {
      if (learnt) await settleRepeatedTimes(session, plan.rules, learnt, span.firstRowId);
      settled.set(file, span);
    }
  }
  if (settled.size > 0 || again.size === 0) await stageSpans(job, batch, plan.rules, settled);
  await session.run('drop table typed');
  for (const { spellings, files } of again.values()) await ingestBatch(job, only(files), spellings);
}

function rulesFor(
  { source, columns, extras, session }: Ingest,
  { header, headerLine, files, json }: Batch,
): RowRules {
  try {
    const mapping = matchHeader(header, columns, [...extras.keys()], json);
    return { columns, mapping, nulls: source.nulls ?? [], timezone: session.timezone };
  } catch (error) {
    throw placed(error, { file: files[0]?.path, line: headerLine });
  }
}
