/** What a reduce task does with one key's values, or with a part of them. */
import type { Fold } from '../aggregate/aggregator.js';
import { keyId, type Key } from '../codec/key.js';
import { preview } from '../job/job-error.js';
import type { Emit, Pair } from '../job/job.js';
import { Merge } from '../shuffle/merge.js';
import { recordsIn } from '../shuffle/run-file.js';
import { callReduce, readOnce, type Stage } from '../job/stage.js';
import type { Piece } from './protocol.js';
import { combinesEarly, type TaskContext } from './task-context.js';

/** The values of the current key. */
export type Values = Pick<Merge, 'hasValue' | 'takeValue'>;

export function reduceKey(
  task: TaskContext,
  stage: Stage,
  key: Key,
  values: Values,
  emit: Emit,
): void {
  const { fold } = stage;
  if (!fold) return reduceStream(task, stage, key, values, emit);
  const state = combinesEarly(task, stage) ? mergeStates(fold, values) : addValues(fold, values);
  finishState(task, stage, key, fold.finish(state), emit);
}

/** Reduces one part of a key. If the stage merges parts, this gives what {@link mergeParts} needs. */
export function reducePart(
  task: TaskContext,
  stage: Stage,
  key: Key,
  values: Values,
  part: NonNullable<Piece['part']>,
  emit: Emit,
): { readonly partial: unknown } | undefined {
  if (stage.fold) return { partial: stage.fold.pack(addValues(stage.fold, values)) };
  const { merge, shared } = stage.split ?? {};
  const own = shared ? withShared(task, shared, values, part) : values;
  const pairs: Pair[] = [];
  if (own) reduceStream(task, stage, key, own, merge ? (...pair) => void pairs.push(pair) : emit);
  return merge && { partial: pairs };
}

export function mergeParts(
  task: TaskContext,
  stage: Stage,
  key: Key,
  partials: Values,
  emit: Emit,
): void {
  const { fold, split } = stage;
  if (fold) return finishState(task, stage, key, fold.finish(mergeStates(fold, partials)), emit);
  const merged = new Map<string, Pair>();
  while (partials.hasValue()) {
    for (const [outKey, value] of partials.takeValue() as Pair[]) {
      const earlier = merged.get(keyId(outKey));
      merged.set(keyId(outKey), [outKey, earlier ? split?.merge?.(earlier[1], value) : value]);
    }
  }
  for (const pair of merged.values()) emit(...pair);
}

function reduceStream(
  { context }: TaskContext,
  stage: Stage,
  key: Key,
  values: Values,
  emit: Emit,
) {
  // A reducer that kept its iterable must not see the next key's values through it.
  let current = true;
  const next = () =>
    current && values.hasValue()
      ? { done: false, value: values.takeValue() }
      : { done: true as const, value: undefined };
  callReduce(stage, key, readOnce(next), stage.split?.merge ? onceForEachKey(emit) : emit, context);
  current = false;
}

/**
 * Rejects a key that is emitted twice. Its pairs would be merged only if the input key was split.
 */
function onceForEachKey(emit: Emit): Emit {
  const seen = new Set<string>();
  return (key, value) => {
    if (seen.size === seen.add(keyId(key)).size)
      throw new TypeError(
        `with \`split.merge\`, one call of reduce must not emit the key ${preview(key)} twice`,
      );
    emit(key, value);
  };
}

function finishState(
  { context }: TaskContext,
  stage: Stage,
  key: Key,
  result: unknown,
  emit: Emit,
) {
  if (stage.reduce) callReduce(stage, key, [result], emit, context);
  else emit(key, result);
}

function addValues(fold: Fold, values: Values): unknown {
  let state = fold.create();
  while (values.hasValue()) state = fold.add(state, values.takeValue());
  return state;
}

function mergeStates(fold: Fold, states: Values): unknown {
  let state = fold.unpack(states.takeValue());
  while (states.hasValue()) state = fold.merge(state, fold.unpack(states.takeValue()));
  return state;
}

/**
 * Yields the key's shared values, and then this part's values. Undefined if the part has nothing to
 * reduce.
 */
function withShared(
  { scratch, heartbeat }: TaskContext,
  isShared: (value: unknown) => boolean,
  values: Values,
  { before, whole }: NonNullable<Piece['part']>,
): Values | undefined {
  const waiting: unknown[] = [];
  const start = new Merge(whole, scratch, heartbeat);
  try {
    for (start.nextKey(); start.hasValue();) {
      const value = start.takeValue();
      if (!isShared(value)) break;
      waiting.push(value);
    }
  } finally {
    start.close();
  }
  // The part may itself start with some of the shared values. Skip those.
  for (let skip = waiting.length - before; skip > 0 && values.hasValue(); skip--)
    values.takeValue();
  if (waiting.length < recordsIn(whole) ? !values.hasValue() : before > 0) return undefined;
  waiting.reverse();
  return {
    hasValue: () => waiting.length > 0 || values.hasValue(),
    takeValue: () => (waiting.length > 0 ? waiting.pop() : values.takeValue()),
  };
}
