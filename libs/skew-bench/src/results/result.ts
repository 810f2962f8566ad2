/** The benchmark's record of each mode, and comparisons between modes. */
import type { Mode, Workload } from '../engines/engine.js';

/** One mode on one engine. The keys are the columns of the result files. */
export interface SkewRecord {
  readonly experiment_name: string;
  readonly benchmark_mode: Workload;
  readonly mode: Mode;
  readonly distribution: 'uniform' | 'skewed' | 'zipf';
  readonly rows: number;
  readonly hot_ratio: number;
  readonly salt_buckets: number;
  readonly shuffle_partitions: number;
  readonly actual_output_rows: number;
  /** These four are null where there is no shuffle to count. */
  readonly partition_rows_min: number | null;
  readonly partition_rows_max: number | null;
  readonly partition_rows_avg: number | null;
  readonly partition_skew_ratio: number | null;
  /** Of the first and last timed run. */
  readonly start_time: string;
  readonly end_time: string;
  /** The median. */
  readonly elapsed_sec: number;
  readonly timestamp: string;
  readonly repeats: number;
  readonly workers: number;
  readonly engine: string;
  readonly elapsed_min_sec: number;
  readonly elapsed_max_sec: number;
  readonly slowest_task_sec: number | null;
  /** Of this whole process, while the mode ran. */
  readonly peak_memory_mb: number | null;
}

/** A record, and the rows of each partition. */
export interface Measurement {
  readonly record: SkewRecord;
  readonly partitionRows: readonly number[];
}

/** The times of two modes on one engine. */
export interface Comparison {
  readonly name: string;
  readonly engine: string;
  readonly modes: readonly [Mode, Mode];
  /** The first one's median over the second's. */
  readonly ratio: number;
  /**
   * True if their ranges of times don't overlap, so the difference is real. Undefined after only
   * one run.
   */
  readonly differs: boolean | undefined;
}

export const rounded = (value: number, places = 2): number => Number(value.toFixed(places));

/** The largest partition over the mean one. */
export function skewRatio(rows: readonly number[]): number {
  const total = rows.reduce((a, b) => a + b, 0);
  return total === 0 ? 1 : rounded((Math.max(...rows) * rows.length) / total);
}

const PAIRS: Record<string, Comparison['modes']> = {
  slowdown_ratio: ['skewed', 'uniform'],
  improvement_ratio: ['skewed', 'skewed_salted'],
  adaptive_improvement_ratio: ['skewed', 'skewed_adaptive'],
  adaptive_to_uniform_ratio: ['skewed_adaptive', 'uniform'],
  adaptive_cost_ratio: ['uniform_adaptive', 'uniform'],
};

/** Compares modes within each engine. Engines do different work, so they are not compared. */
export function compareModes(records: readonly SkewRecord[]): Comparison[] {
  return [...new Set(records.map(({ engine }) => engine))].flatMap((engine) =>
    Object.entries(PAIRS).flatMap(([name, modes]) => {
      const [a, b] = modes.map((mode) =>
        records.find((each) => each.engine === engine && each.mode === mode),
      );
      if (!a || !b) return [];
      const apart = a.elapsed_min_sec > b.elapsed_max_sec || b.elapsed_min_sec > a.elapsed_max_sec;
      return {
        name,
        engine,
        modes,
        ratio: rounded(a.elapsed_sec / b.elapsed_sec),
        differs: a.repeats > 1 ? apart : undefined,
      };
    }),
  );
}
