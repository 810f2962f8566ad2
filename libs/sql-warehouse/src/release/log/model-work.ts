/**
 * The work that a model's version rests on. It is saved with the version, so that the build which
 * publishes that can log it, even if the build which did the work failed or was killed.
 */
import { isDeepStrictEqual } from 'node:util';
import { stateKey, type TableVersion } from '@mw/partitioned-store/internal';
import type { ModelPlan } from '../../plan/model-plan.js';
import { MODEL_STATE, type ModelState } from '../../plan/state.js';
import type { TableState } from '../../plan/tables.js';
import type { Update } from '../../result.js';

/** All that was done since the model was last published. It holds no value of any row. */
export interface ModelWork {
  /** When the first of it was saved, in milliseconds since 1970. */
  readonly since: number;
  readonly causes: readonly string[];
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
  { current, differences = [], checksDue }: ModelPlan<TableState>,
  { state, addsFiles, update, ms }: Done,
  published: number | undefined,
): TableVersion['state'] {
  const last = MODEL_WORK.read(current?.version);
  // A run that changes nothing must not make a new version, and with that a release.
  const stored: unknown = JSON.parse(JSON.stringify(state));
  if (!addsFiles && isDeepStrictEqual(stored, MODEL_STATE.read(current?.version)))
    return last && MODEL_WORK.write(last);

  const earlier = current?.version.number === published ? undefined : last;
  const reasons = update ? differences.map(({ reason }) => withoutPartitions(reason)) : [];
  const causes = [...(earlier?.causes ?? []), ...(update ? reasons : [checksDue ?? []].flat())];
  return MODEL_WORK.write({
    since: earlier?.since ?? Date.now(),
    causes: [...new Set(causes)].slice(-MOST_CAUSES),
    update: update ?? earlier?.update,
    ms: Math.round(ms) + (earlier?.ms ?? 0),
  });
}

/** A partition's key is a value of its rows. */
const withoutPartitions = (reason: string) =>
  reason.replace(/^(\S+ changed|another writer changed it) on .*/s, '$1');
