/** What one model needs, as data. A build carries it out, and a dry run prints it. */
import { MwError, type FileSet } from '@mw/partitioned-store';
import type { Engine, Session } from '@mw/partitioned-store/duckdb';
import { changedPartitions } from '@mw/partitioned-store/internal';
import type { Check } from '../check/check.js';
import { whyDue } from '../check/due-checks.js';
import { bindModel, type Binding } from '../model/bind.js';
import { checkHeaderColumns, type Model } from '../model/model.js';
import type { Strategy, TableContents } from '../options.js';
import { tieOf } from './changes/time-ties.js';
import type { Clock } from './clock.js';
import { firstUncovered, obstacleTo } from './explain.js';
import type { TieFinder } from './reach/with-ties.js';
import { isEmpty, type DayRange } from './scope.js';
import { findDifferences, type Difference } from './staleness.js';
import type { StoredTables, TableState } from './tables.js';
import { findTotals, type Piece } from './totals/find-totals.js';
import { planTotals, type TotalsPlan } from './totals/plan-totals.js';
import { largeInputs } from './totals/worth.js';
import { planWork, type Outdated, type Work } from './work.js';

/** A model, and the tables as this build has them. `Table` is what the build knows of each. */
export interface ModelStep<Table extends TableContents> {
  readonly model: Model;
  readonly current: TableState | undefined;
  readonly inputs: ReadonlyMap<string, Table>;
  /** The checks of this step, and the other tables that they look values up in. */
  readonly checks: readonly Check[];
  readonly referenced: ReadonlyMap<string, Table>;
}

/** The work of a model whose rows may be out of date. */
export interface Stale {
  readonly binding: Binding;
  readonly work: Work;
  /** Set if it keeps totals. `work` is then done only if that plan fails. */
  readonly totals?: TotalsPlan;
}

export interface ModelPlan<Table extends TableContents> extends ModelStep<Table> {
  /** Absent if its rows are up to date. */
  readonly stale?: Stale;
  readonly differences?: readonly Difference[];
  /** Why a check must run even if its rows stay as they are. */
  readonly checksDue?: string;
}

/** What planning needs that is the same for every model. */
export interface Planner {
  readonly engine: Engine;
  readonly stored: StoredTables;
  readonly clock: Clock;
  readonly range: DayRange | undefined;
  readonly strategy: Strategy | undefined;
  readonly signal: AbortSignal | undefined;
}

export const mapValues = <A, B>(map: ReadonlyMap<string, A>, to: (value: A) => B): Map<string, B> =>
  new Map([...map].map(([name, value]) => [name, to(value)]));

type Step = ModelStep<TableContents>;

/** @param differences The changes that the proof must hold across. */
export function bindStep(
  session: Session,
  planner: Planner,
  step: Step,
  differences: readonly Difference[] = [],
): Promise<Binding> {
  const { model, inputs } = step;
  const findTie: TieFinder = async (input, column) => {
    const hasChanged = differences.some((each) => 'input' in each && each.input === input);
    const rows = inputs.get(input)?.rows;
    const before = hasChanged || !rows ? await seenBy(planner, step)(input).table() : undefined;
    if (hasChanged && !before) return undefined;
    return tieOf([rows ?? [], before?.rows ?? []].flat(), column, session.timezone);
  };
  return bindModel(
    session,
    model,
    mapValues(inputs, (input) => input.shape),
    planner.clock.at,
    sinceOf(differences),
    findTie,
  );
}

const sinceOf = (differences: readonly Difference[]) =>
  differences.find((each) => 'since' in each)?.since;

export async function planModel<Table extends TableContents>(
  planner: Planner,
  step: ModelStep<Table>,
  full: boolean,
): Promise<ModelPlan<Table>> {
  const { engine, clock, signal } = planner;
  const { model, current, inputs } = step;
  const differences = findDifferences(model, current, inputs, { full, clock });
  if (model.header.incremental)
    await engine.session((session) => requireIncremental(session, planner, step), signal);
  if (differences.length === 0) return planChecks(planner, step);
  const stale = await engine.session(
    (session) => planStale(session, planner, step, differences),
    signal,
  );
  return { ...step, stale, differences, checksDue: whyChecksDue(planner, step) };
}

async function planStale(
  session: Session,
  planner: Planner,
  step: Step,
  differences: readonly Difference[],
): Promise<Stale> {
  const { strategy, range } = planner;
  const { model, current, inputs } = step;
  const since = sinceOf(differences);
  const binding = await bindStep(session, planner, step, differences);
  const outdated: Outdated = { binding, differences, current, inputs, seen: seenBy(planner, step) };

  const isForced = strategy === 'totals';
  const tables = isForced ? undefined : await rowsToSample(outdated);
  const large =
    strategy && !isForced
      ? []
      : largeInputs(inputs, isForced || model.header.incremental !== undefined);
  const found = await findTotals({ session, model, binding, large, tables, since });
  const work = await planWork(session, outdated, { range, strategy: found ? 'whole' : strategy });
  if (!found) return { binding, work };
  // Totals can read a column that the model does not, such as the day by which they are kept.
  const totals = await planTotals(planner, found, outdated, current);
  const isUntouched = isEmpty(work.scope) && isEmpty(work.pending);
  const isNew = totals.kept.some(({ before }) => !before);
  return isUntouched && isNew ? { binding, work } : { binding, work, totals };
}

/** In a plan, an input that is yet to be computed is judged by its earlier rows. */
async function rowsToSample({ inputs, seen }: Outdated): Promise<Map<string, FileSet> | undefined> {
  const tables = new Map<string, FileSet>();
  for (const [name, input] of inputs) {
    const rows = input.rows ?? (await seen(name).table())?.rows;
    if (!rows) return undefined;
    tables.set(name, rows);
  }
  return tables;
}

function seenBy({ stored }: Planner, { current }: Step): Outdated['seen'] {
  return (input) => {
    const content = new Map(current?.state?.inputs[input]?.content);
    const number = current?.state?.versions?.[input];
    const table = async () => {
      const found = number === undefined ? undefined : await stored.earlier(input, number);
      // The model may have read rows of another writer that this version lacks.
      return found && changedPartitions(content, found.content).length === 0 ? found : undefined;
    };
    return { content, table };
  };
}

/** Why any change to a model's main input has it computed whole. Undefined if that is not so. */
export async function whyAlwaysWhole(session: Session, piece: Piece, { inputs }: Step) {
  const large = largeInputs(inputs, true);
  const input = firstUncovered(piece.binding, large);
  if (input === undefined) return undefined;
  const totals = await findTotals({ ...piece, session, large });
  return totals && firstUncovered(totals.rest.binding, large) === undefined
    ? undefined
    : obstacleTo(piece, input);
}

async function requireIncremental(session: Session, planner: Planner, step: Step): Promise<void> {
  const { model } = step;
  const binding = await bindStep(session, planner, step);
  const found = await whyAlwaysWhole(session, { model, binding }, step);
  if (!found) return;
  throw new MwError(
    'NOT_INCREMENTAL',
    `its header says incremental: required, but it would be computed whole: ${found.because ?? ''}`,
    {
      file: model.file,
      line: found.line ?? model.lineOf(['incremental']),
      hint: found.rewrite,
    },
  );
}

/** The plan of a model whose rows stay as they are. */
export function planChecks<Table extends TableContents>(
  planner: Planner,
  step: ModelStep<Table>,
): ModelPlan<Table> {
  if (step.current) checkHeaderColumns(step.model, step.current.shape);
  return { ...step, checksDue: whyChecksDue(planner, step) };
}

function whyChecksDue({ clock }: Planner, step: Step): string | undefined {
  const { model, current, checks } = step;
  if (!current) return undefined;
  const referenced = new Map([...step.referenced, [model.name, current]]);
  const records = current.state?.checks ?? {};
  return checks.map((check) => whyDue(check, records, referenced, clock)).find(Boolean);
}
