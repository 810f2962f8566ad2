/**
 * Runs a job in the calling thread, with no files. It is for tests, and for jobs that use closures.
 */
import { Reader, Writer } from '../codec/bytes.js';
import { compareKeys, keyFromId, keyId, type Key } from '../codec/key.js';
import { readValue, writeValue } from '../codec/value.js';
import { failureOf, JobError, preview } from '../job/job-error.js';
import type { Context, Emit, Job, Pair } from '../job/job.js';
import {
  callReduce,
  checkPartition,
  emitReturned,
  openContext,
  readOnce,
  stagesOf,
  type Stage,
} from '../job/stage.js';

/** How {@link runLocal} splits and orders its input. */
export interface LocalOptions {
  /** The default is 3. */
  readonly splits?: number;
  /** Decides the order of each key's values. A job should give one result for every seed. */
  readonly seed?: number;
  readonly params?: Readonly<Record<string, unknown>>;
}

/** The outcome of {@link runLocal}. */
export interface LocalResult<K extends Key, V> {
  /** In key order. */
  readonly pairs: Pair<K, V>[];
  readonly counters: Readonly<Record<string, number>>;
}

interface Local {
  readonly splits: number;
  readonly context: Context;
  readonly shuffled: <T>(items: readonly T[]) => T[];
  readonly guard: (phase: 'map' | 'reduce', at: () => string, work: () => void) => void;
}

/** Encodes and decodes a value, as a real shuffle would. */
function copyOf(value: unknown): unknown {
  const out = new Writer();
  writeValue(out, value);
  return readValue(new Reader(out.bytes));
}

/**
 * Runs a job on rows in memory. It combines each split separately and puts values in a seeded
 * random order, so a test can reveal a job that wrongly depends on either.
 */
export function runLocal<Row, K extends Key, V>(
  job: Job<Row, K, V>,
  rows: Iterable<Row>,
  options: LocalOptions = {},
): LocalResult<K, V> {
  const { splits = 3, seed = 1 } = options;
  if (!Number.isInteger(splits) || splits < 1)
    throw new RangeError('splits must be a whole number from 1');
  const { context, counters } = openContext({ ...job.params, ...options.params });
  let state = seed;
  const draw = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    return Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
  };
  const shuffled = <T>(items: readonly T[]) =>
    items
      .map((item) => ({ item, rank: draw() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);

  const { columns } = job;
  const narrow = (row: Row) =>
    Object.fromEntries(Object.entries(row as object).filter(([name]) => columns?.includes(name)));
  let input: unknown[] = Array.from(rows, (row) => (columns ? narrow(row) : row));
  let pairs: Pair[] = [];
  for (const [index, stage] of stagesOf(job).entries()) {
    const guard: Local['guard'] = (phase, at, work) => {
      try {
        work();
      } catch (error) {
        throw new JobError(
          'job',
          failureOf(error, { phase, stage: job.next ? index + 1 : undefined, at: at() }),
        );
      }
    };
    pairs = runStage(stage, input, { splits, context, shuffled, guard });
    input = pairs.map(([key, value]) => ({ key, value }));
  }
  return {
    pairs: pairs.sort(([a], [b]) => compareKeys(a, b)) as Pair<K, V>[],
    counters: Object.fromEntries(counters),
  };
}

function runStage(
  stage: Stage,
  rows: readonly unknown[],
  { splits, context, shuffled, guard }: Local,
): Pair[] {
  const { map, fold, sortBy, partitioner, partitions } = stage;
  /** For each key, the values of each split. */
  const groups = new Map<string, unknown[][]>();
  for (const [index, row] of rows.entries()) {
    const split = Math.floor((index * splits) / rows.length);
    const emit: Emit = (key, value) => {
      const id = keyId(key);
      if (partitioner) checkPartition(partitioner(key, partitions), partitions);
      const parts = groups.get(id) ?? [];
      groups.set(id, parts);
      // An aggregator gets the original values. Only its state goes through the shuffle.
      (parts[split] ??= []).push(fold && !sortBy ? value : copyOf(value));
    };
    guard(
      'map',
      () => `at row ${index + 1} of split ${split + 1}, ${preview(row)}`,
      () => emitReturned(map(row, emit, context), emit),
    );
  }

  const pairs: Pair[] = [];
  const emit: Emit = (key, value) => void pairs.push([keyFromId(keyId(key)), copyOf(value)]);
  for (const id of [...groups.keys()].sort()) {
    const key = keyFromId(id);
    const parts = shuffled(Object.values(groups.get(id) ?? []));
    guard(
      'reduce',
      () => `at the key ${preview(key)}`,
      () => {
        const values = shuffled(parts.flat());
        if (sortBy) values.sort((a, b) => compareKeys(sortBy(a, key), sortBy(b, key)));
        if (fold) {
          // Sorted values are folded in consecutive parts, as those of a heavy key would be.
          let taken = 0;
          const states = parts.map((part) =>
            (sortBy ? values.slice(taken, (taken += part.length)) : shuffled(part)).reduce(
              (state, value) => fold.add(state, value),
              fold.create(),
            ),
          );
          const arrived = states.map((state) => fold.unpack(copyOf(fold.pack(state))));
          return callReduce(
            stage,
            key,
            [fold.finish(arrived.reduce((a, b) => fold.merge(a, b)))],
            emit,
            context,
          );
        }
        const iterator = values.values();
        callReduce(
          stage,
          key,
          readOnce(() => iterator.next()),
          emit,
          context,
        );
      },
    );
  }
  return pairs;
}
