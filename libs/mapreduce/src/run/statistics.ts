import type { Key } from '../codec/key.js';

/** A key that holds far more than one partition's share of a shuffle. */
export interface HeavyKey {
  readonly key: Key;
  readonly records: number;
  /** Of all the stage's records, from 0 to 1. */
  readonly share: number;
  /** The reduce tasks that shared it. With 1, it could not be split. */
  readonly parts: number;
}

/** What one reduce task did. */
export interface PartitionStatistics {
  /** Shuffled to it, after any combining. */
  readonly records: number;
  readonly bytes: number;
  readonly keys: number;
  readonly pairs: number;
  readonly ms: number;
}

/** What one stage did. */
export interface StageStatistics {
  /** A later stage maps inside the reduce tasks of the one before, and its time is counted there. */
  readonly map: {
    readonly tasks: number;
    readonly rows: number;
    readonly pairs: number;
    readonly ms: number;
  };
  /** `runs` counts sorted files: one for each task, and one more for each time it had to spill. */
  readonly shuffle: { readonly records: number; readonly bytes: number; readonly runs: number };
  readonly reduce: { readonly keys: number; readonly pairs: number; readonly ms: number };
  readonly partitions: readonly PartitionStatistics[];
  /** The heaviest first. Only an adaptive run looks for them. */
  readonly heavyKeys: readonly HeavyKey[];
}

/** The progress of a phase, counted in splits for a map and in partitions for a reduce. */
export interface JobProgress {
  /** Counted from 1. */
  readonly stage: number;
  readonly phase: 'map' | 'reduce';
  readonly done: number;
  readonly total: number;
}

export function totalOf<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}

export function sumCounters(
  tasks: readonly { readonly counters: Iterable<readonly [string, number]> }[],
): Record<string, number> {
  const totals = new Map<string, number>();
  for (const { counters } of tasks) {
    for (const [name, count] of counters) totals.set(name, (totals.get(name) ?? 0) + count);
  }
  return Object.fromEntries([...totals].sort());
}
