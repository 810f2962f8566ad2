/** Reads files into staged data files, and accounts for every row. */
import { countRows, placed, type DataFile } from '@mw/partitioned-store';
import { identifier, literal, stage, type Session } from '@mw/partitioned-store/duckdb';
import { BATCH_BYTES, fillTable, planBatches, type Batch } from './batches.js';
import { readText } from './bytes.js';
import type { Spelling } from './casts/cast.js';
import { learnFormats, learnMarks } from './casts/spelling.js';
import type { DeclaredColumn } from './declared.js';
import { readRecords } from './delimited/records.js';
import type { TextRows } from './delimited/text-rows.js';
import { knownHeaders, matchHeader } from './header.js';
import { describeRejects, stageRejects, TooManyRejects, type Reject } from './rejects.js';
import { rejectLimit, type Source } from './source.js';
import { isNumeric, isTemporal } from './source-type.js';
import type { Surveyed } from './survey.js';
import { castSql, cellText, finishSql, PROBLEM, type RowRules } from './typed-rows.js';

const REJECTS_SHOWN = 10;

/** What became of one file's rows. */
export interface Tally {
  readonly rows: number;
  readonly rejected: number;
  readonly rejects?: DataFile;
}

/** What an ingest works with, and where it puts what it makes. */
export interface Ingest {
  readonly session: Session;
  readonly scratch: string;
  readonly source: Source;
  readonly columns: readonly DeclaredColumn[];
  readonly dir: string;
  readonly rejectsDir: string;
  /** The table's undeclared columns. Those that a file brings are added. */
  readonly extras: Set<string>;
  /** Staged files are reported at once, so that a later failure can discard them. */
  readonly onStaged: (files: readonly DataFile[]) => void;
  readonly onTally: (file: Surveyed, tally: Tally) => void;
}

type Spellings = ReadonlyMap<string, Spelling>;

/** One file's rows in the work table. They are contiguous and in order. */
interface Span {
  readonly file: number;
  readonly firstRowId: bigint;
  readonly rows: bigint;
  /** The columns in which a cast failed first. */
  readonly failed: readonly number[] | null;
}

export async function ingestFiles(job: Ingest, files: readonly Surveyed[]): Promise<void> {
  for (const batch of await planBatches(files, job.source, knownHeaders(job.columns))) {
    await ingestBatch(job, batch);
  }
}

/**
 * Files are first read as declared. Only one with a number or date that then fails is studied for
 * its own way of writing them, and read again.
 */
async function ingestBatch(job: Ingest, batch: Batch, learnt?: Spellings): Promise<void> {
  const { session, source, columns } = job;
  const rules = rulesFor(job, batch);
  const spelling = (column: DeclaredColumn) =>
    learnt?.get(column.name) ?? declaredSpelling(source, column);
  const text = await fillTable(session, 'typed', batch, (rows) => castSql(rows, rules, spelling), {
    encoding: source.encoding,
    scratch: job.scratch,
  });
  const spans = await session.rows<Span>(
    `select file, min(rowid) as "firstRowId", count(*) as rows,
       list(distinct ${PROBLEM}) filter (${PROBLEM} >= 0) as failed
     from typed group by file order by file`,
  );

  const again = new Map<string, { spellings: Spellings; files: Surveyed[] }>();
  const settled = new Map<Surveyed, Span>();
  for (const span of spans) {
    const file = batch.files[span.file];
    if (!file) continue;
    const doubtful = span.failed?.some((index) => isSpelt(columns[index])) && !learnt;
    const spellings = doubtful && (await learn(job, rules, text, batch, span.file));
    if (spellings) {
      const key = JSON.stringify([...spellings]);
      const group = again.get(key) ?? { spellings, files: [] };
      again.set(key, group);
      group.files.push(file);
    } else {
      settled.set(file, span);
    }
  }
  if (settled.size > 0 || again.size === 0) await stageSpans(job, batch, rules, settled);
  await session.run('drop table typed');
  for (const { spellings, files } of again.values()) {
    await ingestBatch(job, { ...batch, files }, spellings);
  }
}

function rulesFor(
  { source, columns, extras, session }: Ingest,
  { layout, files }: Batch,
): RowRules {
  try {
    const mapping = matchHeader(layout.header, columns, [...extras]);
    return { columns, mapping, nulls: source.nulls ?? [], timezone: session.timezone };
  } catch (error) {
    throw placed(error, { file: files[0]?.path, line: layout.headerLine });
  }
}

const isSpelt = (column?: DeclaredColumn) =>
  column !== undefined && (isNumeric(column.type) || isTemporal(column.type));

function declaredSpelling({ decimal }: Source, { type, format }: DeclaredColumn): Spelling {
  return isNumeric(type) ? { mark: decimal } : { formats: format ? [format] : [] };
}

/** How one file writes its numbers and dates, if that is not as declared. */
async function learn(job: Ingest, rules: RowRules, all: TextRows, batch: Batch, file: number) {
  const { session, source } = job;
  const present = job.columns.filter(
    (each) => isSpelt(each) && rules.mapping.declared.has(each.name),
  );
  const cells = (rows: TextRows) => {
    const list = present.map(({ name }) => {
      const field = rules.mapping.declared.get(name) ?? 0;
      return `trim(${cellText(rows, field, rules.nulls)}) as ${identifier(name)}`;
    });
    return `select ${list.join(', ')} from (${rows.sql})`;
  };
  if (batch.files.length === 1) await session.define('table', 'cells', cells(all));
  else {
    const alone = { ...batch, files: batch.files.slice(file, file + 1) };
    await fillTable(session, 'cells', alone, cells, {
      encoding: source.encoding,
      scratch: job.scratch,
    });
  }

  const texts = ({ name }: DeclaredColumn) => `select ${identifier(name)} as text from cells`;
  const numbers = present.filter(({ type }) => isNumeric(type));
  const marks = await learnMarks(session, numbers.map(texts), source.decimal);
  const spellings = new Map<string, Spelling>(
    numbers.map(({ name }, n) => [name, { mark: marks[n] }]),
  );
  for (const column of present.filter(({ type }) => isTemporal(type))) {
    const { formats } = await learnFormats(session, texts(column), column.format);
    spellings.set(column.name, { formats });
  }
  await session.run('drop table cells');
  const differs = (column: DeclaredColumn) =>
    JSON.stringify(spellings.get(column.name)) !== JSON.stringify(declaredSpelling(source, column));
  return present.some(differs) ? spellings : undefined;
}

async function stageSpans(
  job: Ingest,
  batch: Batch,
  allRules: RowRules,
  spans: ReadonlyMap<Surveyed, Span>,
): Promise<void> {
  const { session } = job;
  const rules = await withoutEmptyExtras(session, allRules, batch);
  for (const { name } of rules.mapping.extras) job.extras.add(name);

  const files = batch.files.map((file) => ({
    ...file,
    firstRowId: spans.get(file)?.firstRowId ?? 0n,
  }));
  const others = batch.files.flatMap((file, index) => (spans.has(file) ? [] : index));
  const chosen = others.length === 0 ? 'true' : `file not in (${others.join(', ')})`;
  const finished = (rows = 'true') =>
    `(${finishSql(`typed where ${chosen} and ${rows}`, rules, files)})`;

  let missing = [...spans.values()].reduce((total, span) => total + Number(span.rows), 0);
  for (const slice of await slicesOf(session, batch)) {
    const staged = await stageGoodRows(job, rules, batch, finished(slice));
    job.onStaged(staged.files);
    missing -= countRows(staged.files) ?? 0;
  }

  const counts = new Map<string, number>();
  if (missing > 0) {
    const bad = `select _file, _row::double as row, ${PROBLEM} as problem from ${finished()}`;
    await session.define('table', 'bad', `${bad} where ${PROBLEM} is not null`);
    const rows = await session.rows<{ _file: string; n: number }>(
      'select _file, count(*)::double as n from bad group by 1',
    );
    for (const { _file, n } of rows) counts.set(_file, n);
  }
  for (const [file, span] of spans) {
    const [rows, rejected] = [Number(span.rows), counts.get(file.path) ?? 0];
    const rejects =
      rejected > 0 ? await setAside(job, batch, rules, file, rejected, rows) : undefined;
    job.onTally(file, { rows: rows - rejected, rejected, rejects });
  }
}

/** Splitting into partitions is a sort. Taking a large file in slices keeps its time linear. */
async function slicesOf(session: Session, { files }: Batch): Promise<string[]> {
  const count = Math.ceil(files.reduce((total, { size }) => total + size, 1) / BATCH_BYTES);
  const { rows } = await session.row<{ rows: number }>(
    'select count(*)::double as rows from typed',
  );
  const step = Math.ceil(rows / count);
  return Array.from(
    { length: count },
    (_, n) => `rowid >= ${n * step} and rowid < ${(n + 1) * step}`,
  );
}

function stageGoodRows(
  { session, source, dir }: Ingest,
  rules: RowRules,
  { files }: Batch,
  rows: string,
) {
  // A column that the files lack is left out of the data files too, and reads as NULL.
  const absent = rules.columns.filter(
    ({ name, sql }) =>
      sql === undefined && !rules.mapping.declared.has(name) && name !== source.partition,
  );
  const excluded = [PROBLEM, ...absent.map(({ name }) => identifier(name))].join(', ');
  const paths = `enum(${files.map(({ path }) => literal(path)).join(', ')})`;
  const good = `select * exclude (${excluded}) replace (_file::${paths} as _file)
    from ${rows} where ${PROBLEM} is null`;
  return stage(session, good, {
    dir,
    partitionBy: source.partition === undefined ? [] : [source.partition],
  });
}

/** A column with neither a name nor a value is only a spreadsheet's margin. */
async function withoutEmptyExtras(session: Session, rules: RowRules, { layout }: Batch) {
  const extras = [];
  for (const extra of rules.mapping.extras) {
    const probe = `select 1 from typed where v${extra.field} is not null limit 1`;
    if (layout.header[extra.field] !== '' || (await session.rows(probe)).length > 0)
      extras.push(extra);
  }
  return { ...rules, mapping: { ...rules.mapping, extras } };
}

async function setAside(
  job: Ingest,
  { layout }: Batch,
  rules: RowRules,
  file: Surveyed,
  count: number,
  rowsRead: number,
): Promise<DataFile | undefined> {
  const { session, source, scratch } = job;
  const allowed = count <= rejectLimit(source, rowsRead);
  const bad = await session.rows<{ row: number; problem: number }>(
    `select row, problem from bad where _file = $path order by row limit ${allowed ? count : REJECTS_SHOWN}`,
    { path: file.path },
  );
  const records = readRecords(readText(file, source.encoding), layout, file.path);
  const problems = new Map(bad.map(({ row, problem }) => [row, problem]));
  const rejects = describeRejects(file.path, records, problems, rules);
  if (allowed) return stageRejects(session, rejects, { dir: job.rejectsDir, scratch });
  const shown: Reject[] = [];
  for await (const reject of rejects) shown.push(reject);
  throw new TooManyRejects(file.path, count, rowsRead, source.max_rejects ?? 0, shown);
}
