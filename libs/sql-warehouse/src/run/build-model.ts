/** Carries out one model's plan: compute, check, and save the pending version. */
import { discard, type FileSet } from '@mw/partitioned-store';
import {
  DATA_FOLDER,
  partitionKey,
  pendingVersion,
  rowsIn,
  sameShape,
  sortKeys,
  type PendingVersion,
  type Warehouse,
} from '@mw/partitioned-store/internal';
import { dueChecks, recordChecks } from '../check/due-checks.js';
import { checkFailure, runChecks, type Checked } from '../check/run-checks.js';
import type { TableContents } from '../options.js';
import { volatileUse, volatilityOf } from '../plan/clock.js';
import { mapValues, type ModelPlan, type Planner } from '../plan/model-plan.js';
import { includes, isEmpty } from '../plan/scope.js';
import { fingerprintInput, MODEL_STATE, type ModelState } from '../plan/state.js';
import { tableState, type TableState } from '../plan/tables.js';
import type { Stepped } from '../plan/walk.js';
import { NO_WORK, OUTSIDE_RANGE, shownKeys, type TableResult } from '../result.js';
import { compute, type Computed, type Remote } from './compute.js';

/** What building needs that is the same for every model. */
export interface Builder extends Planner {
  readonly warehouse: Warehouse;
  readonly remote: Remote | undefined;
  /** Called once a model turns out to have work. */
  readonly onStart: (name: string) => void;
}

type Plan = ModelPlan<TableState>;

/** A model's next version, and its state before the checks. */
interface Next {
  readonly version: PendingVersion;
  readonly state: Omit<ModelState, 'content' | 'checks'>;
}

export async function buildModel(builder: Builder, plan: Plan): Promise<Stepped<TableState>> {
  const { model, current, stale, checksDue } = plan;
  if (stale ?? checksDue) builder.onStart(model.name);
  if (stale) return checkAndSave(builder, plan, await computeNext(builder, plan, stale));

  // Only a table that has been built can be up to date.
  const table = current as TableState & { state: ModelState };
  const { version, content, state } = table;
  if (checksDue === undefined && !version.unsaved) {
    const result = { name: model.name, ...NO_WORK, reason: 'up to date', rows: rowsIn(content) };
    return { table, result: { ...result, status: 'fresh' } };
  }
  const unchanged = { ...version, content, added: [], ...NO_WORK };
  return checkAndSave(builder, plan, { version: unchanged, state });
}

async function computeNext(
  { engine, warehouse, remote, clock, signal }: Builder,
  { model, current, inputs }: Plan,
  { binding, work: { scope, keys, pending } }: NonNullable<Plan['stale']>,
): Promise<Next> {
  const { shape } = binding;
  const dir = warehouse.storageOf(model.name).folder;
  const {
    staged,
    digests,
    used = current?.state?.used,
  }: Computed = isEmpty(scope)
    ? { staged: { dir, ...shape, files: [] }, digests: {} }
    : await compute(engine, {
        model,
        binding,
        scope,
        keys,
        inputs: mapValues(inputs, (input) => input.version),
        dir,
        folder: DATA_FOLDER,
        signal,
        remote,
      });

  const base = current?.version;
  const reshaped = !base || !sameShape(base, shape);
  const inScope = includes(scope);
  const version = await pendingVersion(base, {
    staged: { ...staged, ...shape },
    remove: base?.files.filter((file) => reshaped || inScope(partitionKey(shape, file))) ?? [],
    digests: { ...base?.digests, ...digests },
  });
  const computed = sortKeys([...keys, ...staged.files.map((file) => partitionKey(shape, file))]);
  const allNew = shape.partitionBy.length > 0 ? sortKeys(version.content.keys()) : [null];
  return {
    version: { ...version, computed, changed: reshaped ? allNew : version.changed },
    state: {
      definition: model.definition,
      ...volatileUse(binding.volatility ?? volatilityOf(used), clock.at),
      used,
      inputs: Object.fromEntries(mapValues(inputs, fingerprintInput)),
      pending: isEmpty(pending) ? undefined : pending,
    },
  };
}

/** A version that fails its checks is saved too, so that it can be looked at and need not be computed again. */
async function checkAndSave(
  builder: Builder,
  plan: Plan,
  next: Next,
): Promise<Stepped<TableState>> {
  const { engine, warehouse, clock, signal } = builder;
  const { model, current, checks } = plan;
  const { version } = next;
  const { content, changed } = version;
  const own = { shape: version, content, version };
  const referenced = new Map<string, TableContents & { version: FileSet }>([
    ...plan.referenced,
    [model.name, own],
  ]);
  const records = current && sameShape(current.shape, version) ? (current.state?.checks ?? {}) : {};
  const runs = dueChecks(checks, records, version, changed, referenced, clock);
  let ran: Checked[] = [];
  try {
    const tables = mapValues(referenced, (table) => table.version);
    if (runs.length > 0)
      ran = await engine.session(
        (session) => runChecks(session, model, version, runs, tables, clock.at),
        signal,
      );
    signal?.throwIfAborted();
  } catch (error) {
    await discard({ dir: version.dir, files: version.added });
    throw error;
  }

  // A check that waits for another table has not seen the changed rows.
  const standing = changed.length > 0 ? checks : model.checks;
  const state = MODEL_STATE.write({
    ...next.state,
    content: [...content].sort(),
    checks: recordChecks(standing, records, ran, referenced),
  });
  const saved = await warehouse.save(model.name, current?.version, { ...version, state });
  return { table: tableState(saved), result: resultOf(plan, next, ran) };
}

function resultOf(plan: Plan, { version, state }: Next, ran: readonly Checked[]): TableResult {
  const { model, current, stale, checksDue } = plan;
  const checks = ran.map(({ result }) => result).filter(({ violations }) => violations > 0);
  const about = { name: model.name, computed: shownKeys(version, version.computed) };
  const error = checkFailure(checks);
  if (error)
    return { ...about, status: 'failed', changed: [], reason: error.message, checks, error };

  const ranSql =
    stale && (!isEmpty(stale.work.scope) || !current || !sameShape(current.shape, version));
  const reason = ranSql ? stale.work.reason : checksDue;
  const leftOut = stale && state.pending !== undefined;
  return {
    ...about,
    status: reason !== undefined ? 'built' : leftOut ? 'skipped' : 'fresh',
    changed: shownKeys(version, version.changed),
    reason: reason ?? (leftOut ? OUTSIDE_RANGE : 'up to date'),
    rows: rowsIn(version.content),
    ...(leftOut && { pending: true }),
    ...(checks.length > 0 && { checks }),
  };
}
