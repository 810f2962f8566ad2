import type { MwError } from '../errors.js';

/** Other machines that see the same files, and stage some for this process to commit. `@mw/spark` makes one. */
export interface Cluster {
  /** How many tasks it runs at once. */
  readonly slots: number;
  /** Runs tasks of `@mw/etl` or `@mw/sql-warehouse`. However often one is tried, it has one outcome. */
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the engine that asks knows its result
  readonly runTasks: <Result>(
    kind: 'load' | 'model',
    tasks: readonly object[],
    how: {
      readonly timezone: string;
      readonly memory?: string;
      readonly confineTo?: readonly string[];
      readonly signal?: AbortSignal;
    },
  ) => Promise<{ readonly result?: Result; readonly error?: MwError }[]>;
}
