/** What a build would do. Nothing in the warehouse is written. */
import { sameShape, Warehouse } from '@mw/partitioned-store/internal';
import type { Reach } from '../model/bind.js';
import { orphansOf, readGraph, selectTables } from '../model/graph.js';
import type { Selection, TableContents, WarehouseOptions } from '../options.js';
import { findHolds, withHolds } from '../release/holds.js';
import { NO_WORK, OUTSIDE_RANGE, shownKeys, type TableResult } from '../result.js';
import { isDivisible } from '../run/distribute.js';
import { withConfinedEngine } from '../run/engine.js';
import { readClock } from './clock.js';
import { bindStep, type ModelPlan } from './model-plan.js';
import { describeBands } from './reach/explain.js';
import { isEmpty, readRange } from './scope.js';
import { storedTables, type TableState } from './tables.js';
import { untouched, walk, type Stepped, type Steps, type Walk } from './walk.js';

/** A model's reach on one input. */
export interface InputReach {
  readonly input: string;
  /** Such as `the same partition`, `days -6 to 0`, `the same month` or `all`. */
  readonly reach: string;
  /** For `all`: the construct that made it so, and its line in the model's file. */
  readonly because?: string;
  readonly line?: number;
}

/** One table of a plan. */
export interface PlannedTable extends TableResult {
  readonly file?: string;
  readonly reach?: readonly InputReach[];
  /** Set when the whole table or a whole range is computed, so that it may gain partitions beyond `computed`. */
  readonly whole?: boolean;
  /** Set for SQL whose reach on every input is `all`. A cluster runs it as one task. */
  readonly oneTask?: boolean;
}

/** The outcome of {@link plan}. */
export interface Plan {
  readonly ok: boolean;
  readonly tables: readonly PlannedTable[];
  /** Stored tables that no source or model makes any more. */
  readonly orphans: readonly string[];
}

/**
 * Says which partitions a build would compute, and why. It takes every computed partition of a
 * model to change, so a build may do less. It runs no check, so a table that has failed stays held.
 */
export async function plan(options: WarehouseOptions & Selection): Promise<Plan> {
  const { models = [], sources = [], full = false, signal } = options;
  const range = readRange(options);
  return withConfinedEngine({ ...options, scratch: undefined }, async (engine) => {
    const warehouse = await Warehouse.open(options.warehouse);
    const graph = await engine.session((session) => readGraph(session, models, sources), signal);
    const stored = storedTables(warehouse, engine, signal);
    const selected = selectTables(graph, options.select);
    const context = {
      engine,
      graph,
      selected,
      stored,
      full,
      range,
      signal,
      clock: readClock(options),
    };
    const walked = await walk(context, dryRunSteps(context, warehouse));
    const { failures, held } = await findHolds(context, warehouse.release, walked, {
      independent: options.publish === 'independent',
      checked: false,
    });
    return {
      ok: walked.results.every(({ status }) => status !== 'failed'),
      tables: withHolds(walked.results, failures, held),
      orphans: orphansOf(graph, await warehouse.tableNames()),
    };
  });
}

function dryRunSteps(context: Walk, warehouse: Warehouse): Steps<TableContents> {
  const { stored, full, signal } = context;
  return {
    working: 'stale',
    load: async ({ tables, preview }) => {
      const outcomes =
        (await preview?.({ warehouse, full, signal })) ??
        tables.map((name) => untouched(name, undefined));
      return Promise.all(
        outcomes.map(async (each) => ({
          ...each,
          table: each.table ?? (await stored.latest(each.name)),
        })),
      );
    },
    carryOut: (modelPlan) => foresee(context, modelPlan),
    checkLater: (table) => ('version' in table ? (table as TableState) : undefined),
  };
}

async function foresee(
  context: Walk,
  modelPlan: ModelPlan<TableContents>,
): Promise<Stepped<TableContents>> {
  const { model, current, stale, checksDue } = modelPlan;
  const { name, file } = model;
  // A step of late checks has no inputs to bind the model to.
  const canBind = modelPlan.inputs.size === model.statement.tables.size;
  const binding = stale?.binding ?? (canBind ? await bindStep(context, modelPlan) : undefined);
  const reach = [...(binding?.reach ?? [])].map(([input, each]) => describe(input, each));
  const about = { name, ...NO_WORK, file, ...(binding && { reach }) };
  const pending = stale && !isEmpty(stale.work.pending) && { pending: true };

  const keepsRows =
    current &&
    (!stale || (isEmpty(stale.work.scope) && sameShape(current.shape, stale.binding.shape)));
  if (!stale || keepsRows) {
    const status = checksDue ? 'stale' : pending ? 'skipped' : 'fresh';
    const reason = checksDue ?? (pending ? OUTSIDE_RANGE : 'up to date');
    return { table: current, result: { ...about, status, reason, ...pending } };
  }
  const { shape } = stale.binding;
  const { scope, keys, mayGrow, reason } = stale.work;
  const content = new Map(current && sameShape(current.shape, shape) ? current.content : []);
  // No digest looks like this, so whatever reads these partitions finds them changed.
  for (const key of keys) content.set(key, 'to be computed');
  const result: PlannedTable = {
    ...about,
    status: 'stale',
    computed: shownKeys(shape, keys),
    reason,
    ...((scope === 'all' || mayGrow) && { whole: true }),
    ...(!model.code && !isDivisible(stale.binding) && { oneTask: true }),
    ...pending,
  };
  return { result, table: { shape, content, mayGrow } };
}

function describe(input: string, reach: Reach): InputReach {
  if (reach.kind === 'bands') return { input, reach: describeBands(reach.bands) };
  return {
    input,
    reach: 'all',
    because: reach.because,
    ...(reach.line !== undefined && { line: reach.line }),
  };
}
