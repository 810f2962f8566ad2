/**
 * The work that a model's version rests on. It is saved with the version, so that the build which
 * publishes that can log it, even if the build which did the work failed or was killed.
 */
import { isDeepStrictEqual } from 'node:util';
import { changedPartitions, stateKey, type TableVersion } from '@mw/partitioned-store/internal';
import type { TableContents } from '../../options.js';
import type { Clock } from '../../plan/clock.js';
import type { ModelPlan, ModelStep } from '../../plan/model-plan.js';
import { findDifferences, type Difference } from '../../plan/staleness.js';
import { MODEL_STATE, type ModelState } from '../../plan/state.js';
import type { TableState } from '../../plan/tables.js';
import type { Update } from '../../result.js';

/** All that was done since the model was last published. It holds no value of any row. */
export interface ModelWork {
  /** When the first of it was saved, in milliseconds since 1970. */
  readonly since: number;
  readonly causes: readonly string[];
  readonly takenFrom?: string;
  /** Of the last time that its SQL ran. */
  readonly update?: Update;
  readonly ms: number;
}

/** Reads and writes a {@link ModelWork} in a table's build state. */
export const MODEL_WORK = stateKey<ModelWork>('work');

const MOST_CAUSES = 20;

/** What a build has just done for a model. */
export interface Done {
  readonly state: ModelState;
  readonly addsFiles: boolean;
  readonly update: Update | undefined;
  readonly ms: number;
}

/** @param published The number of the model's published version. */
export function workAfter(
  plan: ModelPlan<TableState>,
  { state, addsFiles, update, ms }: Done,
  published: number | undefined,
): TableVersion['state'] {
  const { current, differences = [], checksDue } = plan;
  const last = MODEL_WORK.read(current?.version);
  // A run that changes nothing must not make a new version, and with that a release.
  const stored: unknown = JSON.parse(JSON.stringify(state));
  if (!addsFiles && isDeepStrictEqual(stored, MODEL_STATE.read(current?.version)))
    return last && MODEL_WORK.write(last);

  const earlier = unpublishedWork(current, published);
  // After a take-over all checks are due, though none is new.
  const checks = checksDue === undefined || earlier?.takenFrom !== undefined ? [] : [checksDue];
  return added(earlier, { causes: update ? causesOf(plan, differences) : checks, update, ms });
}

/** The work of a model that is about to take over a branch's version. Its causes are those of its own. */
export function workTakenOver(
  step: ModelStep<TableContents>,
  takenFrom: string,
  clock: Clock,
  published: number | undefined,
): TableVersion['state'] {
  const { model, current, inputs } = step;
  const causes = causesOf(step, findDifferences(model, current, inputs, { full: false, clock }));
  return added(unpublishedWork(current, published), { causes, takenFrom, ms: 0 });
}

const unpublishedWork = (current: TableState | undefined, published: number | undefined) =>
  current?.version.number === published ? undefined : MODEL_WORK.read(current?.version);

function added(earlier: ModelWork | undefined, work: Omit<ModelWork, 'since'>) {
  return MODEL_WORK.write({
    since: earlier?.since ?? Date.now(),
    causes: [...new Set([...(earlier?.causes ?? []), ...work.causes])].slice(-MOST_CAUSES),
    takenFrom: work.takenFrom ?? earlier?.takenFrom,
    update: work.update ?? earlier?.update,
    ms: Math.round(work.ms) + (earlier?.ms ?? 0),
  });
}

/** A plan stops at the first difference that makes the whole model stale. The log names its changed inputs too. */
function causesOf(
  { current, inputs }: ModelStep<TableContents>,
  differences: readonly Difference[],
) {
  const changed = [...inputs].flatMap(([name, { content }]) => {
    const seen = current?.state?.inputs[name];
    const isChanged = seen && changedPartitions(new Map(seen.content), content).length > 0;
    return isChanged ? `${name} changed` : [];
  });
  return [...differences.map(causeOf), ...changed];
}

/** A reason without the partitions that it names, since their keys are values of rows. */
const causeOf = ({ reason }: Difference) =>
  reason.replace(/^(\S+ changed|another writer changed it) on .*/s, '$1');
