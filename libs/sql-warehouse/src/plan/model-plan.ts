/** What one model needs, as data. A build carries it out, and a dry run prints it. */
import type { Engine } from '@mw/partitioned-store/duckdb';
import type { Check } from '../check/check.js';
import { whyDue } from '../check/due-checks.js';
import { bindModel, type Binding } from '../model/bind.js';
import { checkHeaderColumns, type Model } from '../model/model.js';
import type { TableContents } from '../options.js';
import type { Clock } from './clock.js';
import type { DayRange } from './scope.js';
import { findDifferences, planWork, type Work } from './staleness.js';
import type { TableState } from './tables.js';

/** A model, and the tables as this build has them. `Table` is what the build knows of each. */
export interface ModelStep<Table extends TableContents> {
  readonly model: Model;
  readonly current: TableState | undefined;
  readonly inputs: ReadonlyMap<string, Table>;
  /** The checks of this step, and the other tables that they look values up in. */
  readonly checks: readonly Check[];
  readonly referenced: ReadonlyMap<string, Table>;
}

export interface ModelPlan<Table extends TableContents> extends ModelStep<Table> {
  /** Absent if its rows are up to date. */
  readonly stale?: { readonly binding: Binding; readonly work: Work };
  /** Why a check must run even if its rows stay as they are. */
  readonly checksDue?: string;
}

/** What planning needs that is the same for every model. */
export interface Planner {
  readonly engine: Engine;
  readonly clock: Clock;
  readonly range: DayRange | undefined;
  readonly signal: AbortSignal | undefined;
}

export const mapValues = <A, B>(map: ReadonlyMap<string, A>, to: (value: A) => B): Map<string, B> =>
  new Map([...map].map(([name, value]) => [name, to(value)]));

export function bindStep(
  { engine, clock, signal }: Planner,
  { model, inputs }: ModelStep<TableContents>,
): Promise<Binding> {
  const shapes = mapValues(inputs, (input) => input.shape);
  return engine.session((session) => bindModel(session, model, shapes, clock.at), signal);
}

export async function planModel<Table extends TableContents>(
  planner: Planner,
  step: ModelStep<Table>,
  full: boolean,
): Promise<ModelPlan<Table>> {
  const { model, current, inputs } = step;
  const differences = findDifferences(model, current, inputs, { full, clock: planner.clock });
  if (differences.length === 0) return planChecks(planner, step);
  const binding = await bindStep(planner, step);
  const work = planWork(binding, differences, current, inputs, planner.range);
  return { ...step, stale: { binding, work }, checksDue: whyChecksDue(planner, step) };
}

/** The plan of a model whose rows stay as they are. */
export function planChecks<Table extends TableContents>(
  planner: Planner,
  step: ModelStep<Table>,
): ModelPlan<Table> {
  if (step.current) checkHeaderColumns(step.model, step.current.shape);
  return { ...step, checksDue: whyChecksDue(planner, step) };
}

function whyChecksDue({ clock }: Planner, step: ModelStep<TableContents>): string | undefined {
  const { model, current, checks } = step;
  if (!current) return undefined;
  const referenced = new Map([...step.referenced, [model.name, current]]);
  const records = current.state?.checks ?? {};
  return checks.map((check) => whyDue(check, records, referenced, clock)).find(Boolean);
}
