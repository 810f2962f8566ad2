/** Reduces one partition. Its pairs go straight into the next stage's map, or to the output. */
import { join } from 'node:path';
import type { Fold } from '../aggregate/aggregator.js';
import type { Key } from '../codec/key.js';
import { failureOf, preview } from '../job-error.js';
import type { Emit } from '../job.js';
import { Merge } from '../shuffle/merge.js';
import { Sorter } from '../shuffle/sorter.js';
import { callReduce, emitReturned, readOnce, type Stage } from '../stage.js';
import { cellsOf } from '../table-row.js';
import { TaskFailed, type Tasks } from './protocol.js';
import { TextFile } from './text-file.js';
import { openCollector, stageNumber, type Collector, type Workbench } from './workbench.js';

type Input = Tasks['reduce']['input'];

export function runReduce(bench: Workbench, input: Input): Tasks['reduce']['output'] {
  const { scratch, budget, context, counters, tracing } = bench;
  const stage = bench.stages[input.stage] as Stage;
  const onward = openOnward(bench, input);
  const [counts, results] = tracing
    ? [new Sorter(scratch, budget * 0.2), new Sorter(scratch, budget * 0.2)]
    : [];
  let [keys, pairs, taken] = [0, 0, 0];
  const emit: Emit = (key, value) => {
    pairs++;
    results?.add(key, value);
    onward.emit(key, value);
  };

  const merge = new Merge(input.segments, scratch, bench.beat);
  const take = () => {
    taken++;
    return merge.takeValue();
  };
  // A reducer that kept its iterable must not see the next key's values through it.
  const streamed = (mine: number) =>
    readOnce(() =>
      mine === keys && merge.hasValue()
        ? { done: false, value: take() }
        : { done: true, value: undefined },
    );
  const folded = (fold: Fold) => {
    let state = tracing ? fold.create() : fold.unpack(take());
    while (merge.hasValue())
      state = tracing ? fold.add(state, take()) : fold.merge(state, fold.unpack(take()));
    return fold.finish(state);
  };

  let key: Key | undefined;
  try {
    while (merge.nextKey()) {
      key = merge.key();
      keys++;
      taken = 0;
      if (stage.fold && !stage.reduce) emit(key, folded(stage.fold));
      else
        callReduce(stage, key, stage.fold ? [folded(stage.fold)] : streamed(keys), emit, context);
      while (counts && merge.hasValue()) take();
      counts?.add(key, taken);
    }
    key = undefined;
    const trace = counts && results && { shuffle: counts.finish(), reduce: results.finish() };
    return { keys, pairs, counters, onward: onward.finish(), file: onward.file, trace };
  } catch (error) {
    if (error instanceof TaskFailed) throw error;
    const at = `${key === undefined ? '' : `at the key ${preview(key)} `}in partition ${input.partition}`;
    throw new TaskFailed(
      failureOf(error, { phase: 'reduce', stage: stageNumber(bench, input.stage), at }),
    );
  } finally {
    merge.close();
  }
}

function openOnward(
  bench: Workbench,
  { stage, partition, table }: Input,
): Collector & { readonly file?: string } {
  const next = bench.stages[stage + 1];
  if (next) {
    const { emit, finish } = openCollector(bench, next);
    const mapPair: Emit<Key, unknown> = (key, value) => {
      try {
        const returned = next.map({ key, value }, emit, bench.context);
        if (returned !== undefined) emitReturned(returned, emit);
      } catch (error) {
        const at = `at the pair ${preview([key, value])} from partition ${partition}`;
        throw new TaskFailed(failureOf(error, { phase: 'map', stage: stage + 2, at }));
      }
    };
    return { emit: mapPair, finish };
  }
  if (!table) return openCollector(bench);

  // A second attempt writes over what the first left.
  const file = new TextFile(join(table.dir, `part-${partition}.jsonl`));
  return {
    file: file.path,
    emit: (key, value) =>
      file.write(`{"cells":${JSON.stringify(cellsOf(key, value, table.columns))}}\n`),
    finish: () => {
      file.close();
      return { runs: [], pairs: 0, sample: [] };
    },
  };
}
