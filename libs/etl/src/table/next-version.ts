/** Turns what happened to a source's files into the next version of its table, unsaved. */
import { discard, type FileSet, type Shape } from '@mw/partitioned-store';
import { typeName } from '@mw/partitioned-store/internal';
import { dropErased } from '../erase/staged.js';
import type { Changes } from '../files/find-changes.js';
import { withNewFields } from '../formats/json/new-fields.js';
import { meaningsOf, storedColumnsOf } from '../source/changes.js';
import { declareColumns, shapeOf } from '../source/columns.js';
import { convertRows, readStoredRows } from './convert-rows.js';
import { TableEdits, mixedPaths, type Edit } from './edits.js';
import { planFileVersions } from './file-versions.js';
import type { Ledger } from './ledger.js';
import { recordSteps, type FileOutcome } from './outcomes.js';
import { readSteps, type ReadOptions, type Work } from './read-steps.js';
import { checkRewrites } from './rewrites.js';
import { editOf, planSteps, type Step } from './steps.js';
import type { Target } from './target.js';
import { mayBeUnused } from './unused-columns.js';

/** How to work out the next version. */
export interface NextVersionOptions extends ReadOptions {
  /** Read every file again. */
  readonly reload: boolean;
}

/** The next version, the ledger that goes with it, and what became of each file. */
export interface NextVersion extends Awaited<ReturnType<TableEdits['finish']>> {
  readonly ledger: Ledger;
  readonly files: readonly FileOutcome[];
  /** Removes what was staged. */
  readonly abandon: () => Promise<void>;
}

/** Reads the changed files, and stages the version that they lead to. */
export async function nextVersion(
  target: Target,
  changes: Changes,
  options: NextVersionOptions,
): Promise<NextVersion> {
  const { session } = await target.open();
  const { source, reload } = planFileVersions(target, changes, options.reload);
  const load = { source, table: target.table, session };
  const next = await withNewFields(load, (wider) =>
    attempt({ ...target, source: wider }, changes, { ...options, reload }),
  );
  return { ...next, ledger: { ...next.ledger, keeps: target.source.on_change === 'keep' } };
}

/** If it fails, it leaves no file. */
async function attempt(
  target: Target,
  changes: Changes,
  options: NextVersionOptions,
): Promise<NextVersion> {
  const { session } = await target.open();
  const work: Work = {
    target,
    columns: await declareColumns(session, target.source),
    tableEdits: new TableEdits(session, target.table, target.state, options.dir),
    extras: new Map(),
    stagedRejects: [],
  };
  const abandon = async () => {
    await work.tableEdits.discard();
    await discard({ dir: options.rejectsDir, files: work.stagedRejects });
  };
  try {
    const next = await assemble(work, changes, options);
    if (next) return { ...next, abandon };
  } catch (error) {
    await abandon();
    throw error;
  }
  await abandon();
  return attempt(target, changes, { ...options, reload: true });
}

/** Gives nothing if the table's columns can be told only by reading every file again. */
async function assemble(work: Work, changes: Changes, options: NextVersionOptions) {
  const { target, tableEdits, extras } = work;
  const { source, state } = target;
  const { reload, rejectsDir } = options;
  const { removedFromDelta } = changes;
  const { steps, retained } = planSteps(changes, target, work.columns, reload);
  const edits = [...steps.flatMap(editOf), ...removedFromDelta.map((from) => ({ from }))];
  // Where every row is read again, nothing of the stored table matters.
  const table = reload && retained.every(({ rows }) => rows === 0) ? undefined : target.table;

  const inDoubt = steps.some(mayDropColumn) || state.ledger?.columnsInDoubt === true;
  const stored = table && (await startFrom(work, table, edits, { reload, inDoubt }));
  const rowCounts = await readSteps(work, steps, options);
  await dropErased(work, rowCounts, options);
  const reshape = stored && (await convertRows(work, stored, retained));
  const shape = shapeOf(source, extras);
  const rewrites = await checkRewrites(work, steps, shape);
  if (table && inDoubt && !reload && (await hasUnusedColumn(work, table, edits))) return undefined;
  if (table) await tableEdits.edit(edits, reshape);
  else tableEdits.removeAll();

  const results = { rowCounts, rewrites, removedFromDelta, rejectsDir };
  const { entries, copies, files } = await recordSteps(work, steps, results);
  const finished = await tableEdits.finish(shape);
  const arrived = files.some(({ event, rows }) => rows > 0 && ARRIVALS.includes(event));
  const ledger: Ledger = {
    folderValues: true,
    reading: target.reading,
    meanings: meaningsOf(source, target.timezone, target.conceal),
    entries: [...retained, ...entries],
    copies,
    generations: finished.generations,
    mixed: mixedPaths(table, state),
    arrivedAt: (arrived ? undefined : state.ledger?.arrivedAt) ?? new Date().toISOString(),
  };
  return { ...finished, ledger, files };
}

const ARRIVALS: readonly FileOutcome['event'][] = ['new', 'grown', 'rewritten'];

/** Takes over the table's undeclared columns. Returns its rows, if they must be converted. */
async function startFrom(
  work: Work,
  table: FileSet,
  edits: readonly Edit[],
  { reload, inDoubt }: { reload: boolean; inDoubt: boolean },
) {
  const { source, state } = work.target;
  const converts = reload || hasOtherTypes(table, shapeOf(source));
  const stored = converts ? await readStoredRows(work, table, edits, inDoubt) : undefined;
  const columns = reload ? (stored?.leftovers ?? []) : storedColumnsOf(table, state.ledger);
  for (const { name, type, declaredAs } of columns)
    if (declaredAs === undefined) work.extras.set(name, type);
  return stored;
}

/** With no change to the declaration, a struct still gains the new keys of a file. */
function hasOtherTypes(table: Shape, declared: Shape): boolean {
  const types = new Map(table.columns.map(({ name, type }) => [name, typeName(type)]));
  return declared.columns.some(({ name, type }) => types.get(name) !== typeName(type));
}

/** A file that was corrected or moved may have been the only one with an undeclared column. */
function mayDropColumn({ change: { kind }, prior, read }: Step): boolean {
  return prior !== undefined && (kind === 'rewritten' || (kind === 'moved' && read));
}

async function hasUnusedColumn(
  { target, tableEdits, extras }: Work,
  table: FileSet,
  edits: readonly Edit[],
) {
  const { session } = await target.open();
  const undeclared = table.columns.map(({ name }) => name).filter((name) => extras.has(name));
  return mayBeUnused(
    session,
    undeclared,
    tableEdits.staying(table, edits),
    tableEdits.added(table),
  );
}
