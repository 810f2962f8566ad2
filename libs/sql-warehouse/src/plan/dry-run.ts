/** What a build would do. Nothing in the warehouse is written. */
import { placed, sameShape } from '@mw/partitioned-store';
import type { Engine } from '@mw/partitioned-store/duckdb';
import { whyDue } from '../check/due-checks.js';
import { bindModel, type Reach } from '../model/bind.js';
import { mapValues } from '../run/build-model.js';
import type { Selection } from '../build.js';
import { notBuilt, openCatalog } from '../catalog.js';
import { readClock, type Clock } from './clock.js';
import { isDivisible } from '../run/distribute.js';
import { readGraph, selectTables } from '../model/graph.js';
import type { Model } from '../model/model.js';
import {
  withConfinedEngine,
  type SourceLoader,
  type TableContents,
  type WarehouseOptions,
} from '../options.js';
import { describeBands } from './reach/explain.js';
import { orphansOf, readBase } from '../release/release.js';
import { failedResult, NO_WORK, shownKeys, skippedResult, type TableResult } from '../result.js';
import { isEmpty, readWindow, type DayRange } from './scope.js';
import { findDifferences, planWork } from './staleness.js';
import type { TableState } from './state.js';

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
  /** Set when the whole table is computed, so that it may gain partitions beyond `computed`. */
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

interface Planning {
  readonly options: WarehouseOptions & Selection;
  readonly engine: Engine;
  readonly window: DayRange | undefined;
  readonly clock: Clock;
  readonly find: (name: string) => Promise<TableState | undefined>;
  /** Tables as the build would leave them, where that differs from now. */
  readonly next: Map<string, TableContents>;
}

/**
 * Says which partitions a build would compute, and why. It takes every computed partition of a
 * model to change, so a build may do less.
 */
export async function plan(options: WarehouseOptions & Selection): Promise<Plan> {
  const { models = [], sources = [], signal } = options;
  const window = readWindow(options);
  return withConfinedEngine({ ...options, scratch: undefined }, async (engine) => {
    const graph = await engine.session((session) => readGraph(session, models, sources), signal);
    const orphans = orphansOf(graph, (await readBase(options.warehouse)).versions);
    const selected = selectTables(graph, options.select);
    const planning: Planning = {
      options,
      engine,
      window,
      clock: readClock(options),
      find: openCatalog(engine, options).find,
      next: new Map(),
    };
    const results = new Map<string, PlannedTable>();
    const unusable = new Set<string>();

    for (const node of graph.values()) {
      const { name } = node;
      if (!selected.has(name) || results.has(name)) continue;
      const missing = node.inputs.find((input) => unusable.has(input));
      let planned: readonly PlannedTable[];
      try {
        if (node.kind === 'broken') throw node.error;
        if (missing !== undefined) planned = [skippedResult(name, missing)];
        else if (node.kind === 'source') planned = await planFeed(planning, node.feed);
        else planned = [await planModel(planning, node.model)];
      } catch (error) {
        signal?.throwIfAborted();
        planned = [failedResult(name, placed(error, { table: name }))];
      }
      for (const table of planned) {
        results.set(table.name, table);
        if (table.status === 'failed' || missing !== undefined) unusable.add(table.name);
      }
    }
    const tables = [...results.values()];
    return { ok: tables.every(({ status }) => status !== 'failed'), tables, orphans };
  });
}

async function planFeed(
  { options, find, next }: Planning,
  { tables, preview }: SourceLoader,
): Promise<PlannedTable[]> {
  const { full = false, signal } = options;
  if (!preview)
    return tables.map((name) => ({
      name,
      status: 'fresh',
      ...NO_WORK,
      reason: 'written elsewhere',
    }));
  const planned: PlannedTable[] = [];
  for (const { name, computed, changed, reason, notes, error, ...fed } of await preview({
    full,
    signal,
  })) {
    if (fed.next) next.set(name, fed.next);
    const shape = (fed.next ?? (await find(name)))?.shape ?? { columns: [], partitionBy: [] };
    const work = { computed: shownKeys(shape, computed), changed: shownKeys(shape, changed) };
    planned.push(
      error
        ? failedResult(name, error)
        : {
            name,
            status: reason ? 'stale' : 'fresh',
            ...work,
            reason: reason ?? 'up to date',
            ...(notes?.length && { notes }),
          },
    );
  }
  return planned;
}

async function planModel(
  { options, engine, window, clock, find, next }: Planning,
  model: Model,
): Promise<PlannedTable> {
  const { name, file } = model;
  const foresee = async (table: string) => next.get(table) ?? (await find(table));
  const inputs = new Map<string, TableContents>();
  for (const input of model.statement.tables.keys()) {
    const table = await foresee(input);
    if (!table) throw notBuilt(input, name);
    inputs.set(input, table);
  }
  const shapes = mapValues(inputs, (input) => input.shape);
  const binding = await engine.session(
    (session) => bindModel(session, model, shapes, clock.at),
    options.signal,
  );
  const { shape } = binding;
  const about = {
    name,
    ...NO_WORK,
    file,
    reach: [...binding.reach].map(([input, reach]) => describe(input, reach)),
  };

  const current = await find(name);
  const differences = findDifferences(model, current, inputs, {
    full: options.full ?? false,
    clock,
  });
  const work =
    differences.length > 0 ? planWork(binding, differences, current, inputs, window) : undefined;
  if (work && (!isEmpty(work.scope) || !current)) {
    const content = new Map(current && sameShape(current.shape, shape) ? current.content : []);
    // No digest looks like this, so whatever reads these partitions finds them changed.
    for (const key of work.keys) content.set(key, 'to be computed');
    next.set(name, { shape, content });
    const extent = {
      ...(work.scope === 'all' && { whole: true }),
      ...(!model.code && !isDivisible(binding) && { oneTask: true }),
      ...(!isEmpty(work.pending) && { pending: true }),
    };
    return {
      ...about,
      status: 'stale',
      computed: shownKeys(shape, work.keys),
      reason: work.reason,
      ...extent,
    };
  }
  if (work && !isEmpty(work.pending)) {
    return {
      ...about,
      status: 'skipped',
      pending: true,
      reason: 'its stale partitions are outside the range',
    };
  }

  const referenced = new Map<string, TableContents>();
  for (const check of model.checks) {
    const target = check.kind === 'references' ? await foresee(check.table) : undefined;
    if (target && check.kind === 'references') referenced.set(check.table, target);
  }
  const due = model.checks
    .map((check) => whyDue(check, current?.state?.checks ?? {}, referenced, clock))
    .find(Boolean);
  return { ...about, status: due ? 'stale' : 'fresh', reason: due ?? 'up to date' };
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
