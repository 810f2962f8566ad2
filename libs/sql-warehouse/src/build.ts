/** A whole build: load the sources, build the models side by side, release. */
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { placed, rowsIn, tableDir, type Cluster } from '@mw/partitioned-store';
import type { Engine } from '@mw/partitioned-store/duckdb';
import pLimit from 'p-limit';
import { buildModel, recheck, type ModelBuild } from './run/build-model.js';
import { openCatalog, type Catalog } from './catalog.js';
import type { Check } from './check/check.js';
import { readClock, type Clock } from './plan/clock.js';
import { dependsOn, readGraph, selectTables, type Graph, type TableNode } from './model/graph.js';
import type { Model } from './model/model.js';
import { withConfinedEngine, type SourceLoader, type WarehouseOptions } from './options.js';
import { orphansOf, publish, readBase } from './release/release.js';
import { failedResult, NO_WORK, shownKeys, skippedResult, type TableResult } from './result.js';
import { readWindow, type DayRange } from './plan/scope.js';
import { readTableState } from './plan/state.js';

/** Which part of the warehouse to build or plan. What is left out stays stale. */
export interface Selection extends DayRange {
  /** Each is `t`, `+t` (with what it needs), `t+` (with what needs it) or `layer.*`. */
  readonly select?: readonly string[];
  /** Compute everything selected, stale or not. */
  readonly full?: boolean;
}

/** A step of a build, as it happens. */
export type Progress =
  | { readonly type: 'planned'; readonly tables: readonly string[] }
  | { readonly type: 'started'; readonly table: string }
  | { readonly type: 'finished'; readonly result: TableResult; readonly ms: number };

/** How to build. */
export interface BuildOptions extends WarehouseOptions, Selection {
  readonly onProgress?: (progress: Progress) => void;
  /** Compute the models there. This process still plans, checks and commits. */
  readonly cluster?: Cluster;
}

/** The outcome of {@link build}. */
export interface BuildResult {
  /** Whether no table failed. */
  readonly ok: boolean;
  /** The selected tables, each after its inputs. */
  readonly tables: readonly TableResult[];
  /** The number of the release that readers now see. */
  readonly release: number;
  /** Tables whose newest commit is not in that release, because a connected table has failed. */
  readonly withheld: readonly string[];
  /** Stored tables that no source or model makes any more. They stay until they are dropped. */
  readonly orphans: readonly string[];
}

/** DuckDB spreads one query over every core. A few at once fill the gaps between their phases. */
const SIDE_BY_SIDE = Math.min(3, Math.max(2, availableParallelism()));

interface Run {
  readonly options: BuildOptions;
  readonly engine: Engine;
  readonly graph: Graph;
  readonly catalog: Catalog;
  readonly window: DayRange | undefined;
  readonly clock: Clock;
  readonly results: Map<string, TableResult>;
  readonly versions: Record<string, number>;
}

/**
 * Computes what is stale, checks it and publishes it. A table that fails is a result, not a
 * rejection: it stays as it was, and tables that aren't connected to it are still released.
 */
export async function build(options: BuildOptions): Promise<BuildResult> {
  const { warehouse, signal, models = [], sources = [] } = options;
  const window = readWindow(options);
  const clock = readClock(options);
  return withConfinedEngine(options, async (engine) => {
    const { release: base, versions } = await readBase(warehouse);
    const graph = await engine.session((session) => readGraph(session, models, sources), signal);
    const selected = selectTables(graph, options.select);
    const nodes = [...graph.values()].filter(({ name }) => selected.has(name));
    options.onProgress?.({ type: 'planned', tables: nodes.map(({ name }) => name) });

    const catalog = openCatalog(engine, options);
    const run: Run = {
      options,
      engine,
      graph,
      catalog,
      window,
      clock,
      results: new Map(),
      versions,
    };
    // One at a time, and before any model: a load has an engine and a memory budget of its own.
    for (const feed of sources)
      if (feed.tables.some((name) => selected.has(name))) await loadFeed(run, feed);
    await buildModels(
      run,
      nodes.filter(({ kind }) => kind !== 'source'),
    );
    await runLateChecks(run, nodes);

    signal?.throwIfAborted();
    const tables = nodes.flatMap(({ name }) => run.results.get(name) ?? []);
    const { release, withheld } = await publish(warehouse, base, graph, tables, versions);
    return {
      ok: tables.every(({ status }) => status !== 'failed'),
      tables,
      release: release.number,
      withheld,
      orphans: orphansOf(graph, versions),
    };
  });
}

function finish({ options, results }: Run, result: TableResult, since: number): void {
  results.set(result.name, result);
  options.onProgress?.({ type: 'finished', result, ms: performance.now() - since });
}

async function loadFeed(run: Run, { tables, load }: SourceLoader): Promise<void> {
  const { full = false, signal, onProgress } = run.options;
  const [main = '', ...others] = tables;
  const since = performance.now();
  if (!load) {
    for (const name of tables)
      finish(run, { name, status: 'fresh', ...NO_WORK, reason: 'written elsewhere' }, since);
    return;
  }
  onProgress?.({ type: 'started', table: main });
  try {
    for (const { name, table, computed, changed, reason, notes, error } of await load({
      full,
      signal,
    })) {
      const held = await readTableState(run.engine, table, signal);
      run.catalog.set(name, held);
      run.versions[name] = table.version;
      const work = { computed: shownKeys(table, computed), changed: shownKeys(table, changed) };
      const result: TableResult = error
        ? failedResult(name, error)
        : {
            name,
            status: reason ? 'built' : 'fresh',
            ...work,
            reason: reason ?? 'up to date',
            rows: rowsIn(held.content),
          };
      finish(
        run,
        notes?.length ? { ...result, notes } : result,
        name === main ? since : performance.now(),
      );
    }
  } catch (error) {
    signal?.throwIfAborted();
    finish(run, failedResult(main, placed(error, { table: main })), since);
    for (const name of others) finish(run, skippedResult(name, main), since);
  }
}

/** A check that looks into a table made from this one can run only after both are committed. */
function isLate({ graph }: Run, { name }: Model, check: Check): boolean {
  return check.kind === 'references' && check.table !== name && dependsOn(graph, check.table, name);
}

const targetsOf = (model: Model, checks: readonly Check[]) =>
  checks.flatMap((check) =>
    check.kind === 'references' && check.table !== model.name ? check.table : [],
  );

/** The first of these tables that this build tried and could not make. */
function firstUnusable({ results }: Run, names: readonly string[]): string | undefined {
  return names.find((name) => {
    const result = results.get(name);
    return result?.status === 'failed' || (result?.status === 'skipped' && !result.pending);
  });
}

async function buildModels(run: Run, nodes: readonly TableNode[]): Promise<void> {
  const limit = pLimit(SIDE_BY_SIDE);
  const chosen = new Map(nodes.map((node) => [node.name, node]));
  const started = new Map<string, Promise<void>>();
  const start = (name: string): Promise<void> => {
    const done = started.get(name) ?? afterInputs(chosen.get(name));
    started.set(name, done);
    return done;
  };
  const afterInputs = async (node: TableNode | undefined) => {
    if (node?.kind === 'broken')
      finish(run, failedResult(node.name, node.error), performance.now());
    if (node?.kind !== 'model') return;
    const { name, model, inputs } = node;
    const checks = model.checks.filter((check) => !isLate(run, model, check));
    const needs = [...inputs, ...targetsOf(model, checks)];
    await Promise.all(needs.map(start));
    await limit(async () => {
      const since = performance.now();
      const missing = firstUnusable(run, needs);
      finish(
        run,
        missing ? skippedResult(name, missing) : await attempt(run, model, checks, buildModel),
        since,
      );
    });
  };
  // Even after an abort, every query must have ended before the engine is closed.
  const outcomes = await Promise.allSettled(nodes.map(({ name }) => start(name)));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

async function runLateChecks(run: Run, nodes: readonly TableNode[]): Promise<void> {
  for (const node of nodes) {
    if (node.kind !== 'model') continue;
    const { name, model } = node;
    const checks = model.checks.filter((check) => isLate(run, model, check));
    const [first, current] = [
      run.results.get(name),
      checks.length > 0 && (await run.catalog.find(name)),
    ];
    if (!first || !current || firstUnusable(run, [name, ...targetsOf(model, checks)])) continue;
    // With a selection, the other table may not be built yet. The check then stays due.
    if ((await Promise.all(targetsOf(model, checks).map(run.catalog.find))).includes(undefined))
      continue;

    const since = performance.now();
    const late = await attempt(run, model, checks, (each) => recheck(each, current));
    if (late.status === 'fresh') continue;
    const { computed, changed } = first;
    const found = [...(first.checks ?? []), ...(late.checks ?? [])];
    const base = late.status === 'failed' || first.status === 'fresh' ? late : first;
    const result = { ...base, computed, changed, ...(found.length > 0 && { checks: found }) };
    if (late.checks ?? late.error) finish(run, result, since);
    else run.results.set(name, result);
  }
}

async function attempt(
  run: Run,
  model: Model,
  checks: readonly Check[],
  step: typeof buildModel,
): Promise<TableResult> {
  const { engine, catalog, window, clock, options } = run;
  const { name } = model;
  const { full = false, signal, warehouse, cluster, memory } = options;
  try {
    const job: ModelBuild = {
      ...{ engine, model, checks, full, window, clock, signal },
      dir: resolve(tableDir(warehouse, name)),
      remote: cluster && { cluster, memory, warehouse },
      current: await catalog.find(name),
      inputs: await catalog.need([...model.statement.tables.keys()], name),
      referenced: await catalog.need(targetsOf(model, checks), name),
      onStart: () => options.onProgress?.({ type: 'started', table: name }),
    };
    const { result, held } = await step(job);
    catalog.set(name, held);
    if (held) run.versions[name] = held.table.version;
    return result;
  } catch (error) {
    signal?.throwIfAborted();
    return failedResult(name, placed(error, { table: name }));
  }
}
