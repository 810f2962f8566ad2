/** Publishes some source tables as they are stored, with all that was made from them computed afresh. */
import { MwError } from '@mw/partitioned-store';
import { restated, retryOnConflict, SEE_BUILD, Warehouse } from '@mw/partitioned-store/internal';
import type { Failure, StoredRelease, TableVersion } from '@mw/partitioned-store/internal';
import { startsIn } from '../branches/starts.js';
import { buildSteps } from '../build.js';
import { SOURCE_CHECKS } from '../check/check-source.js';
import { checkFailure } from '../check/run-checks.js';
import { closure, readGraph, type Graph } from '../model/graph.js';
import type { WarehouseOptions } from '../options.js';
import { readClock } from '../plan/clock.js';
import { readRange } from '../plan/scope.js';
import { MODEL_STATE } from '../plan/state.js';
import { storedTables, type TableState } from '../plan/tables.js';
import { untouched, type Steps, type Walk } from '../plan/walk/steps.js';
import { walk } from '../plan/walk/walk.js';
import { withConfinedEngine } from '../run/engine.js';
import type { Holds } from './holds.js';
import { recordOfBuild } from './log/record.js';

/** The stored models that were made from these tables. Throws if one can't be computed again. */
export function dependantsOf(
  options: WarehouseOptions,
  tables: readonly string[],
): Promise<string[]> {
  const { models = [], sources = [], signal } = options;
  return withConfinedEngine(options, async (engine) => {
    const graph = await engine.session(
      (session) => readGraph(session, models, sources, options),
      signal,
    );
    return findDependants(graph, await Warehouse.open(options.warehouse), tables);
  });
}

/** It goes by what each model read when it was built too, since its SQL may have changed. */
async function findDependants(graph: Graph, warehouse: Warehouse, tables: readonly string[]) {
  const stored = await warehouse.tableNames();
  const inputs = new Map<string, string[]>();
  for (const name of stored) {
    const versions = [await warehouse.latest(name), await warehouse.published(name)];
    const states = versions.flatMap((version) => MODEL_STATE.read(version) ?? []);
    if (states.length > 0)
      inputs.set(
        name,
        states.flatMap((state) => Object.keys(state.inputs)),
      );
  }
  // Nothing tells what a dropped table was made from.
  const dropped = [...inputs.values()].flat().filter((name) => !stored.includes(name));
  const reached = closure([...tables, ...dropped], (input) =>
    [...inputs].flatMap(([name, read]) =>
      [...read, ...(graph.get(name)?.inputs ?? [])].includes(input) ? name : [],
    ),
  );
  const dependants = [...inputs.keys()].filter((name) => reached.has(name));
  for (const name of dependants) {
    const node = graph.get(name);
    if (node?.kind === 'broken') throw cannotRebuild(name, node.error);
    if (node?.kind === 'model') continue;
    throw new MwError('NOT_BUILT', `${name} may hold the values, and no model makes it any more`, {
      hint: `Run mw drop ${name}, and then erase again.`,
    });
  }
  return dependants;
}

function cannotRebuild(name: string, error: MwError): MwError {
  return restated(error, {
    ...error.place,
    problem: `${name} may hold the values, and can't be rebuilt: ${error.problem}`,
    hint: 'The values are not gone yet. Mend or drop that table, and then erase again.',
  });
}

/** A failed check holds nothing back here, and a model that can't be computed stops the release. */
export function rebuildFrom(options: WarehouseOptions, tables: readonly string[]) {
  const { models = [], sources = [], signal } = options;
  const started = Date.now();
  return withConfinedEngine(options, async (engine) => {
    const graph = await engine.session(
      (session) => readGraph(session, models, sources, options),
      signal,
    );
    return retryOnConflict(async () => {
      const warehouse = await Warehouse.openToWrite(options.warehouse);
      const rebuilt = await findDependants(graph, warehouse, tables);
      const stored = storedTables(warehouse, engine, signal);
      const range = readRange({});
      const starts = startsIn(warehouse, { engine, stored, range, signal });
      // A model's SQL may now read one that has never been published.
      const selected = closure([...tables, ...rebuilt], (name) =>
        (graph.get(name)?.inputs ?? []).filter(
          (input) => graph.get(input)?.kind === 'model' && !warehouse.release?.tables[input],
        ),
      );
      const clock = readClock(options);
      const context = {
        engine,
        graph,
        selected,
        stored,
        starts,
        full: true,
        range,
        clock,
        signal,
        strategy: undefined,
      };
      const failed = new Map<string, Failure>();
      const walked = await walk(context, stepsPastChecks(context, warehouse, options, failed));
      for (const { name, error } of walked.results) if (error) throw cannotRebuild(name, error);

      // Stored whole, no version rests on an earlier one's file, which may name a partition that has gone.
      const versions: TableVersion[] = [];
      for (const name of selected) {
        const version = walked.tables.get(name)?.version ?? (await warehouse.latest(name));
        if (!version) continue;
        const next = withoutFormerChecks(graph, version);
        versions.push(await warehouse.save(name, version, next, { whole: true }));
      }
      const { release: before } = warehouse;
      const record = await recordOfBuild(context, {
        release: before,
        walked,
        held: {},
        started,
        times: new Map(),
      });
      const logged = record.tables.map((table) => ({
        ...table,
        causes: [tables.includes(table.name) ? 'rows were erased' : 'rows were erased upstream'],
      }));
      signal?.throwIfAborted();
      const { release } = await warehouse.publish({
        versions,
        content: holdsAfter(before, selected, failed),
        record: { ...record, command: 'erase', tables: logged },
        always: true,
      });
      return { release: release?.number ?? 0, rebuilt, failedChecks: [...failed.keys()].sort() };
    });
  });
}

/** The results of checks that a source no longer has still name the partitions that it had then. */
function withoutFormerChecks(graph: Graph, version: TableVersion): TableVersion {
  const node = graph.get(version.name);
  if (!SOURCE_CHECKS.read(version) || (node?.kind === 'source' && node.subject)) return version;
  const none = SOURCE_CHECKS.write({ shape: '', content: [], records: {} });
  return { ...version, state: { ...version.state, ...none } };
}

/**
 * A rebuilt table has read its other inputs as they are published. So it has not met the changes to
 * those that it failed on, and they stay held.
 */
function holdsAfter(
  before: StoredRelease | undefined,
  published: ReadonlySet<string>,
  failed: ReadonlyMap<string, Failure>,
): Holds {
  const held = Object.entries(before?.held ?? {}).filter(([name]) => !published.has(name));
  const standing = (before?.failures ?? [])
    .filter(({ table }) => !failed.has(table) && (!published.has(table) || held.length > 0))
    .map((each) => ({
      ...each,
      problem: SEE_BUILD,
      ...(published.has(each.table) && { passed: true }),
    }));
  return { failures: [...standing, ...failed.values()], held: Object.fromEntries(held) };
}

function stepsPastChecks(
  context: Walk,
  warehouse: Warehouse,
  options: WarehouseOptions,
  failed: Map<string, Failure>,
): Steps<TableState> {
  const steps = buildSteps(context, warehouse, options, false);
  const note = (table: string, { problem }: MwError) =>
    failed.set(table, { table, problem, check: true });
  return {
    ...steps,
    load: ({ tables }) =>
      Promise.all(tables.map(async (name) => untouched(name, await context.stored.latest(name)))),
    carryOut: async (plan) => {
      const { result, table } = await steps.carryOut(plan);
      if (result.error?.code !== 'CHECK_FAILED') return { result, table };
      note(result.name, result.error);
      return { result: { ...result, status: 'built', error: undefined }, table };
    },
    checkSource: async (step) => {
      const checked = await steps.checkSource(step);
      const error = checkFailure(checked.results);
      if (error) note(step.subject.name, error);
      return { ...checked, results: [] };
    },
  };
}
