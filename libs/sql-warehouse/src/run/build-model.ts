/** Carries out one model's plan: compute, check, and save the pending version. */
import { discard, MwError, type DataFile } from '@mw/partitioned-store';
import {
  rowsIn,
  sameShape,
  STATE_FILES,
  type PendingVersion,
  type Warehouse,
} from '@mw/partitioned-store/internal';
import { checkVersion } from '../check/check-version.js';
import { checkFailure, type Checked } from '../check/run-checks.js';
import { volatileUse, volatilityOf } from '../plan/clock.js';
import { updateOf, updateOfTotals } from '../plan/explain.js';
import { mapValues, type ModelPlan, type Planner, type Stale } from '../plan/model-plan.js';
import { isEmpty } from '../plan/scope.js';
import { fingerprintInput, MODEL_STATE, type ModelState } from '../plan/state.js';
import { tableState, type TableState } from '../plan/tables.js';
import type { Stepped } from '../plan/walk/steps.js';
import { workAfter } from '../release/log/model-work.js';
import { NO_WORK, OUTSIDE_RANGE, shownKeys, type TableResult, type Update } from '../result.js';
import type { Remote } from './compute.js';
import { nextVersion } from './next-version.js';
import { buildFromTotals } from './totals.js';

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
  /** Absent if no SQL ran. */
  readonly update?: Update;
  /** The new files of its kept totals. */
  readonly addedTotals?: readonly DataFile[];
}

export async function buildModel(builder: Builder, plan: Plan): Promise<Stepped<TableState>> {
  const { model, current, stale, checksDue } = plan;
  const since = performance.now();
  if (stale ?? checksDue) builder.onStart(model.name);
  if (stale) return checkAndSave(builder, plan, await computeNext(builder, plan, stale), since);

  // Only a table that has been built can be up to date.
  const table = current as TableState & { state: ModelState };
  const { version, content, state } = table;
  if (checksDue === undefined && !version.unsaved) {
    const result = { name: model.name, ...NO_WORK, reason: 'up to date', rows: rowsIn(content) };
    return { table, result: { ...result, status: 'fresh' } };
  }
  const unchanged = { ...version, content, added: [], ...NO_WORK };
  return checkAndSave(builder, plan, { version: unchanged, state }, since);
}

async function computeNext(builder: Builder, plan: Plan, stale: Stale): Promise<Next> {
  const { warehouse, clock } = builder;
  const { model, current, inputs } = plan;
  const { binding, totals } = stale;
  const runner = { ...builder, dir: warehouse.storageOf(model.name).folder };
  const stateAfter = ({ pending }: Stale['work'], used = current?.state?.used) => ({
    definition: model.definition,
    uses: model.uses,
    ...volatileUse(binding.volatility ?? volatilityOf(used), clock.at),
    used,
    inputs: Object.fromEntries(mapValues(inputs, fingerprintInput)),
    versions: Object.fromEntries(mapValues(inputs, ({ version }) => version.number)),
    pending: isEmpty(pending) ? undefined : pending,
  });

  // If the rewritten SQL fails, the model's own shows whether the fault is its, and on which line.
  const built =
    totals &&
    (await buildFromTotals(runner, totals, current).catch((error: unknown) => {
      if (error instanceof MwError && error.code === 'SQL') return undefined;
      throw error;
    }));
  if (built) {
    const { version, work, added } = built;
    const state = { ...stateAfter(work), totals: built.totals };
    const isIdle = isEmpty(work.scope) && isEmpty(stale.work.scope);
    const update = isIdle ? undefined : updateOfTotals(totals);
    return { version, state, update, addedTotals: added };
  }

  const { work } = stale;
  const tables = mapValues(inputs, (input) => input.version);
  const { version, used } = await nextVersion(
    runner,
    { model, binding },
    work,
    current?.version,
    tables,
  );
  const ranSql = !isEmpty(work.scope) || !current || !sameShape(current.shape, version);
  return {
    version,
    state: stateAfter(work, used),
    update: ranSql ? updateOf({ model, binding }, work) : undefined,
  };
}

/** A version that fails its checks is saved too, so that it can be looked at and need not be computed again. */
async function checkAndSave(
  builder: Builder,
  plan: Plan,
  next: Next,
  since: number,
): Promise<Stepped<TableState>> {
  const { model, current } = plan;
  const { version, addedTotals = [] } = next;
  const added = [...version.added, ...addedTotals];
  const { ran, records } = await checkVersion(builder, plan, version).catch(
    async (error: unknown) => {
      await discard({ dir: version.dir, files: added });
      throw error;
    },
  );
  const kept = next.state.totals?.flatMap(({ files }) => files.map(({ path }) => path));
  const done = {
    state: { ...next.state, content: [...version.content].sort(), checks: records },
    addsFiles: added.length > 0,
    update: next.update,
    ms: performance.now() - since,
  };
  const state = {
    ...MODEL_STATE.write(done.state),
    ...workAfter(plan, done, builder.warehouse.release?.tables[model.name]),
    ...(kept && STATE_FILES.write(kept)),
  };
  const saved = await builder.warehouse.save(model.name, current?.version, {
    ...version,
    added,
    state,
  });
  return { table: tableState(saved), result: resultOf(plan, next, ran) };
}

function resultOf(
  plan: Plan,
  { version, state, update }: Next,
  ran: readonly Checked[],
): TableResult {
  const { model, stale, checksDue } = plan;
  const checks = ran.map(({ result }) => result).filter(({ violations }) => violations > 0);
  const about = {
    name: model.name,
    computed: shownKeys(version, version.computed),
    ...(update && { update }),
  };
  const error = checkFailure(checks);
  if (error)
    return { ...about, status: 'failed', changed: [], reason: error.message, checks, error };

  const reason = update ? stale?.work.reason : checksDue;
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
