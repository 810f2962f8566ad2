/** Builds or plans a model from another version than its newest. */
import {
  Branch,
  changedPartitions,
  sameShape,
  saveTakenOver,
  sortKeys,
  type Warehouse,
} from '@mw/partitioned-store/internal';
import type { TableContents } from '../options.js';
import type { Clock } from '../plan/clock.js';
import type { ModelStep } from '../plan/model-plan.js';
import { MODEL_STATE, type ModelState } from '../plan/state.js';
import { tableState, type TableState } from '../plan/tables.js';
import { workTakenOver } from '../release/log/model-work.js';
import { shownKeys, type TableResult } from '../result.js';
import type { Start, Starts } from './starts.js';

/** A start as the model's version. One from a branch has passed no check here. */
export function adopted(
  { table, branch }: Start,
  { inputs }: ModelStep<TableContents>,
): TableState {
  if (!branch) return table;
  const state = table.state as ModelState;
  const versions = { ...state.versions };
  // The numbers of a branch's own versions mean nothing once it is dropped.
  for (const [name, input] of inputs) {
    const number = (input as Partial<TableState>).version?.number;
    const seen = new Map(state.inputs[name]?.content);
    if (number !== undefined && changedPartitions(seen, input.content).length === 0)
      versions[name] = number;
  }
  const own = MODEL_STATE.write({ ...state, versions, checks: {} });
  return tableState({ ...table.version, state: { ...table.version.state, ...own } });
}

/** Makes a start the model's newest version. */
export async function saveStart(
  warehouse: Warehouse,
  { starts, clock }: { readonly starts: Starts; readonly clock: Clock },
  start: Start,
  step: ModelStep<TableContents>,
): Promise<TableState> {
  const table = adopted(start, step);
  if (!start.branch) {
    if (warehouse instanceof Branch) await warehouse.follow(step.model.name);
    return table;
  }
  try {
    const latest = step.current?.version;
    const published = warehouse.release?.tables[step.model.name];
    const work = workTakenOver(step, start.branch.head.name, clock, published);
    const taken = { ...table.version, state: { ...table.version.state, ...work } };
    return tableState(await saveTakenOver(warehouse, latest, taken, start.branch));
  } catch (error) {
    starts.refresh();
    throw error;
  }
}

/** A model's result, with what it took over from a branch counted as changed. */
export function withTakeOver(
  result: TableResult,
  takenFrom: string,
  status: 'built' | 'stale',
  { before, after }: { readonly before?: TableContents; readonly after: TableContents },
): TableResult {
  if (result.status === 'failed') return { ...result, takenFrom };
  const keys =
    before && sameShape(before.shape, after.shape)
      ? changedPartitions(before.content, after.content)
      : after.shape.partitionBy.length > 0
        ? sortKeys(after.content.keys())
        : [null];
  const since = result.update ? `; since then, ${result.reason}` : '';
  const reason = `taken over from the branch ${takenFrom}${since}`;
  return { ...result, status, changed: shownKeys(after.shape, keys), reason, takenFrom };
}
