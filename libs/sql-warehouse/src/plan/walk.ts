/** The one walk of the graph: which table comes when, what it reads, and what a failure skips. */
import { availableParallelism } from 'node:os';
import { MwError } from '@mw/partitioned-store';
import { placed, retryOnConflict } from '@mw/partitioned-store/internal';
import pLimit from 'p-limit';
import { chooseStart, type Start, type Starts } from '../branches/starts.js';
import { withTakeOver } from '../branches/take-over.js';
import type { SourceChecked, SourceStep } from '../check/check-source.js';
import type { Check, Subject } from '../check/check.js';
import { checkFailure } from '../check/run-checks.js';
import { dependsOn, type Graph, type TableNode } from '../model/graph.js';
import type { Model } from '../model/model.js';
import type { LoadOutcome, SourceLoader, TableContents } from '../options.js';
import { failedResult, NO_WORK, shownKeys, skippedResult, type TableResult } from '../result.js';
import {
  planChecks,
  planModel,
  type ModelPlan,
  type ModelStep,
  type Planner,
} from './model-plan.js';
import { notBuilt, storedTables, type TableState } from './tables.js';

/** What a step gave: its result, and the table afterwards if there is one. */
export interface Stepped<Table> {
  readonly result: TableResult;
  readonly table: Table | undefined;
}

/** What a build does at each step, and a dry run only works out. */
export interface Steps<Table extends TableContents> {
  /** The status of a table that has work. */
  readonly working: 'built' | 'stale';
  readonly load: (loader: SourceLoader) => Promise<readonly LoadOutcome<Table | undefined>[]>;
  /** Makes another version of a model its newest. */
  readonly adopt: (
    start: Start,
    step: ModelStep<TableContents>,
  ) => TableState | Promise<TableState>;
  readonly carryOut: (plan: ModelPlan<Table | TableState>) => Promise<Stepped<Table | TableState>>;
  readonly checkSource: (
    step: SourceStep<Table | TableState>,
  ) => Promise<SourceChecked<Table | TableState>>;
  /** Runs checks on a table that has had its turn. Absent if they can't be run. */
  readonly checkLater?: (table: Table | TableState) => TableState | undefined;
  readonly onResult?: (result: TableResult, ms: number) => void;
}

export interface Walk extends Planner {
  readonly graph: Graph;
  readonly selected: ReadonlySet<string>;
  readonly full: boolean;
  readonly starts: Starts;
}

/** The outcome of {@link walk}. */
export interface Walked<Table> {
  /** Of the selected tables, each after its inputs. */
  readonly results: readonly TableResult[];
  /** The selected tables that had their turn, as they are afterwards. */
  readonly tables: ReadonlyMap<string, Table | TableState>;
}

/** DuckDB spreads one query over every core. A few at once fill the gaps between their phases. */
const SIDE_BY_SIDE = Math.min(3, Math.max(2, availableParallelism()));

const targetsOf = (model: Subject, checks: readonly Check[]) =>
  checks.flatMap((check) =>
    check.kind === 'references' && check.table !== model.name ? check.table : [],
  );

export async function walk<Table extends TableContents>(
  context: Walk,
  steps: Steps<Table>,
): Promise<Walked<Table>> {
  const walker = new Walker(context, steps);
  const nodes = [...context.graph.values()].filter(({ name }) => context.selected.has(name));
  // One at a time, and before any model: a load has an engine and a memory budget of its own.
  for (const node of nodes)
    if (node.kind === 'source' && node.name === node.loader.tables[0])
      await walker.load(node.loader);
  for (const node of nodes) await walker.checkSource(node, 'early');
  await walker.buildModels(nodes);
  for (const node of nodes) await walker.checkSource(node, 'late');
  for (const node of nodes) if (node.kind === 'model') await walker.runLateChecks(node.model);
  const { results, tables } = walker;
  return { results: nodes.flatMap(({ name }) => results.get(name) ?? []), tables };
}

class Walker<Table extends TableContents> {
  readonly results = new Map<string, TableResult>();
  readonly tables = new Map<string, Table | TableState>();
  /** How long each load took whose result waits for the source's checks. */
  readonly #unreported = new Map<string, number>();

  constructor(
    private readonly context: Walk,
    private readonly steps: Steps<Table>,
  ) {}

  async load(loader: SourceLoader): Promise<void> {
    const [main = '', ...others] = loader.tables;
    let since = performance.now();
    try {
      for (const { name, table, reason, notes, error, ...keys } of await this.steps.load(loader)) {
        if (table) this.tables.set(name, table);
        const shape = table?.shape ?? { columns: [], partitionBy: [] };
        const result: TableResult = error
          ? failedResult(name, error)
          : {
              name,
              status: reason ? this.steps.working : 'fresh',
              computed: shownKeys(shape, keys.computed),
              changed: shownKeys(shape, keys.changed),
              reason: reason ?? (loader.load ? 'up to date' : 'written elsewhere'),
            };
        const loaded = notes?.length ? { ...result, notes } : result;
        if (loader.checks && name === main && !error) {
          this.results.set(name, loaded);
          this.#unreported.set(name, performance.now() - since);
        } else this.#finish(loaded, since);
        since = performance.now();
      }
    } catch (error) {
      this.context.signal?.throwIfAborted();
      this.#finish(failedResult(main, placed(error, { table: main })), since);
      for (const name of others) this.#finish(skippedResult(name, main), since);
    }
  }

  /** A source's checks run before any model, except for those that look values up in one. */
  async checkSource(node: TableNode, when: 'early' | 'late'): Promise<void> {
    const { name } = node;
    const subject = node.kind === 'source' ? node.subject : undefined;
    const first = this.results.get(name);
    const table = this.tables.get(name);
    if (!subject || !first || this.#firstUnusable([name])) return;
    const loadMs = this.#unreported.get(name);
    this.#unreported.delete(name);
    const since = performance.now() - (loadMs ?? 0);
    if (subject instanceof MwError) return this.#finish(failedResult(name, subject), since);
    const checks: Check[] = [];
    for (const check of subject.checks) {
      const [target] = targetsOf(subject, [check]);
      const isLate = target !== undefined && this.context.graph.get(target)?.kind !== 'source';
      // While the other table is failed or not built, the check stays due.
      const isReady = async () => !target || (!this.#firstUnusable([target]) && this.#find(target));
      if (isLate === (when === 'late') && (await isReady())) checks.push(check);
    }
    if (!table || checks.length === 0) {
      if (loadMs !== undefined) this.#finish(first, since);
      return;
    }

    const result = await this.#attempt(name, async () => {
      const referenced = await this.#need(targetsOf(subject, checks), name);
      const checked = await this.steps.checkSource({ subject, checks, table, referenced });
      return { table: checked.table, result: withChecks(first, checked, this.steps.working) };
    });
    const isNews = result.status !== first.status || result.checks?.length !== first.checks?.length;
    if (isNews || loadMs !== undefined) this.#finish(result, since);
  }

  /** Each starts as soon as what it needs is done. */
  async buildModels(nodes: readonly TableNode[]): Promise<void> {
    const limit = pLimit(SIDE_BY_SIDE);
    const started = new Map<string, Promise<void>>();
    const start = (name: string): Promise<void> => {
      const node = this.context.selected.has(name) ? this.context.graph.get(name) : undefined;
      const done = started.get(name) ?? afterInputs(node);
      started.set(name, done);
      return done;
    };
    const afterInputs = async (node: TableNode | undefined) => {
      if (node?.kind === 'broken')
        this.#finish(failedResult(node.name, node.error), performance.now());
      if (node?.kind !== 'model') return;
      const { name, model, inputs } = node;
      const checks = model.checks.filter((check) => !this.#isLate(model, check));
      const needs = [...inputs, ...targetsOf(model, checks)];
      await Promise.all(needs.map(start));
      await limit(async () => {
        const since = performance.now();
        const missing = this.#firstUnusable(needs);
        const result = missing
          ? skippedResult(name, missing)
          : await this.#attempt(name, () => this.#buildModel(model, checks));
        this.#finish(result, since);
      });
    };
    // Even after an abort, every query must have ended before the engine is closed.
    const outcomes = await Promise.allSettled(nodes.map(({ name }) => start(name)));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  async runLateChecks(model: Model): Promise<void> {
    const { name } = model;
    const checks = model.checks.filter((check) => this.#isLate(model, check));
    const targets = targetsOf(model, checks);
    const first = this.results.get(name);
    const table = this.tables.get(name);
    const current = table && this.steps.checkLater?.(table);
    if (checks.length === 0 || !first || !current || this.#firstUnusable([name, ...targets]))
      return;
    // With a selection, the other table may not be built yet. The check then stays due.
    for (const target of targets) if (!(await this.#find(target))) return;

    const since = performance.now();
    const late = await this.#attempt(name, async () => {
      const referenced = await this.#need(targets, name);
      const step = { model, current, inputs: new Map<string, Table>(), checks, referenced };
      return this.steps.carryOut(planChecks(this.context, step));
    });
    if (late.status === 'fresh') return;
    const { computed, changed } = first;
    const found = [...(first.checks ?? []), ...(late.checks ?? [])];
    const base = late.status === 'failed' || first.status === 'fresh' ? late : first;
    const result = { ...base, computed, changed, ...(found.length > 0 && { checks: found }) };
    if (late.checks ?? late.error) this.#finish(result, since);
    else this.results.set(name, result);
  }

  /** If another build saves the model first, this one plans again, and mostly finds the work done. */
  #buildModel(model: Model, checks: readonly Check[]) {
    const { name } = model;
    return retryOnConflict(async (attempt) => {
      const step = {
        model,
        checks,
        current: await this.context.stored.latest(name),
        inputs: await this.#need([...model.statement.tables.keys()], name),
        referenced: await this.#need(targetsOf(model, checks), name),
      };
      const full = this.context.full && attempt === 0;
      const takenFrom = (input: string) => this.results.get(input)?.takenFrom;
      const start = full ? undefined : await chooseStart(this.context, step, takenFrom);
      if (start) return this.#buildFrom(start, step);
      return this.steps.carryOut(await planModel(this.context, step, full));
    });
  }

  async #buildFrom(start: Start, step: ModelStep<Table | TableState>) {
    const { context, steps } = this;
    const { branch } = start;
    const current = await steps.adopt(start, step);
    // The inputs that a branch's version was computed from may be that branch's own.
    const stored = branch ? storedTables(branch, context.engine, context.signal) : context.stored;
    const plan = await planModel({ ...context, stored }, { ...step, current }, false);
    const { result, table } = await steps.carryOut(plan);
    if (!branch) return { result, table };
    const change = { before: step.current, after: table?.rows ? table : current };
    return { result: withTakeOver(result, branch.head.name, steps.working, change), table };
  }

  async #attempt(name: string, step: () => Promise<Stepped<Table | TableState>>) {
    try {
      const { result, table } = await step();
      if (table) this.tables.set(name, table);
      return result;
    } catch (error) {
      this.context.signal?.throwIfAborted();
      // The whole build starts again, since other tables have been computed from this one.
      if (error instanceof MwError && error.code === 'CONFLICT') throw error;
      return failedResult(name, placed(error, { table: name }));
    }
  }

  /** A table that is not selected is read as it is published. */
  async #find(name: string) {
    const { selected, stored } = this.context;
    return selected.has(name) ? this.tables.get(name) : stored.published(name);
  }

  async #need(names: readonly string[], by: string) {
    const found = new Map<string, Table | TableState>();
    for (const name of names) {
      const table = await this.#find(name);
      if (!table) throw notBuilt(name, by);
      found.set(name, table);
    }
    return found;
  }

  /** A check that looks into a table made from this one can run only after both are computed. */
  #isLate({ name }: Model, check: Check): boolean {
    if (check.kind !== 'references' || check.table === name) return false;
    return dependsOn(this.context.graph, check.table, name);
  }

  /** The first of these tables that this build tried and could not make. */
  #firstUnusable(names: readonly string[]): string | undefined {
    return names.find((name) => {
      const result = this.results.get(name);
      return result?.status === 'failed' || (result?.status === 'skipped' && !result.pending);
    });
  }

  #finish(result: TableResult, since: number): void {
    this.results.set(result.name, result);
    this.steps.onResult?.(result, performance.now() - since);
  }
}

/** The result of a load, after some of the source's checks. */
function withChecks(
  loaded: TableResult,
  { reason, results }: SourceChecked<unknown>,
  working: TableResult['status'],
): TableResult {
  const checks = [...(loaded.checks ?? []), ...results.filter(({ violations }) => violations > 0)];
  const error = checkFailure(checks);
  if (error) return { ...loaded, status: 'failed', reason: error.message, checks, error };
  const result = checks.length > 0 ? { ...loaded, checks } : loaded;
  return reason && loaded.status === 'fresh' ? { ...result, status: working, reason } : result;
}

/** The outcome for tables that nothing loads, or that a load would leave as they are. */
export const untouched = <Table>(name: string, table: Table): LoadOutcome<Table> => ({
  name,
  table,
  ...NO_WORK,
});
