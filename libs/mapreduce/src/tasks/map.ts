import type { RowBatch } from '../input/batches.js';
import { readWithFolders } from '../input/folder-columns.js';
import { describeSplit } from '../input/split.js';
import { failureOf, preview } from '../job/job-error.js';
import { emitReturned, type Stage } from '../job/stage.js';
import { PULSE, TaskFailed, type Tasks } from './protocol.js';
import { openCollector, stageNumber, type Workbench } from './task-context.js';

export async function runMap(
  bench: Workbench,
  { splits }: Tasks['map']['input'],
): Promise<Tasks['map']['output']> {
  const { context, counters, pulse, job } = bench;
  const [stage] = bench.stages as [Stage];
  const { map } = stage;
  const { emit, finish } = openCollector(bench, stage);
  const visit = (row: unknown) => {
    const returned = map(row, emit, context);
    if (returned !== undefined) emitReturned(returned, emit);
  };
  const fail = (error: unknown, at: string) =>
    new TaskFailed(failureOf(error, { phase: 'map', stage: stageNumber(bench, 0), at }));

  let total = 0;
  for (const [index, split] of splits.entries()) {
    pulse[PULSE.split] = index;
    let rows = 0;
    let inHand: RowBatch | undefined;
    try {
      for await (const batch of readWithFolders(split, job.columns)) {
        inHand = batch;
        batch.forEach(visit, pulse);
        inHand = undefined;
        rows += batch.count;
        bench.beat();
      }
    } catch (error) {
      const offset = inHand ? (pulse[PULSE.row] ?? 0) : 0;
      const shown = inHand ? `, ${preview(inHand.rowAt(offset))}` : '';
      throw fail(error, `at row ${rows + offset + 1} of ${describeSplit(split)}${shown}`);
    }
    total += rows;
  }
  try {
    return { ...finish(), rows: total, counters };
  } catch (error) {
    throw fail(error, `after ${splits.slice(-1).map(describeSplit).join('')}`);
  }
}
