import type { MwError, PartitionKey, Shape } from '@mw/partitioned-store';
import type { CheckResult } from './check/run-checks.js';
import type { Strategy } from './options.js';

/** How a model is brought up to date. */
export interface Update {
  readonly by: Strategy;
  /** Such as `3,992 values of user_id`. */
  readonly text: string;
  /** With `keys`: the column, and how many of its values are computed. */
  readonly column?: string;
  readonly values?: number;
  /** Set in a plan that can't see the changed rows yet. A build may then do less, or take another way. */
  readonly assumed?: boolean;
  /** With `whole`: why. If the SQL is the cause, also its line and a change that would help. */
  readonly because?: string;
  readonly line?: number;
  readonly rewrite?: string;
}

/** What a build did with one table, or what a plan says that it would do. */
export interface TableResult {
  readonly name: string;
  /**
   * A plan says `stale` where a build says `built`. A table is `skipped` if an input was not built,
   * or if its stale partitions are all outside the range.
   */
  readonly status: 'built' | 'fresh' | 'stale' | 'failed' | 'skipped';
  /** The partitions that were computed. `*` stands for an unpartitioned table. */
  readonly computed: readonly PartitionKey[];
  /** The computed or taken-over partitions whose rows changed. A plan can't know this of a model's SQL. */
  readonly changed: readonly PartitionKey[];
  readonly reason: string;
  /** For a model whose SQL runs. */
  readonly update?: Update;
  /** The branch whose results were taken over. Only what has changed since is computed. */
  readonly takenFrom?: string;
  /** Rows in the table afterwards. */
  readonly rows?: number;
  /** Set when a range left stale partitions out. */
  readonly pending?: boolean;
  /** Set when a failure keeps readers from seeing this table's changes. It names the failure. */
  readonly held?: string;
  /** With `held`: the table whose failure that is. */
  readonly heldBy?: string;
  readonly notes?: readonly string[];
  /** The checks that some rows failed, including warnings. */
  readonly checks?: readonly CheckResult[];
  readonly error?: MwError;
}

export const NO_WORK = { computed: [], changed: [] } as const;

export const OUTSIDE_RANGE = 'its stale partitions are outside the range';

export function shownKeys(
  { partitionBy }: Shape,
  keys: readonly PartitionKey[],
): readonly PartitionKey[] {
  return partitionBy.length > 0 ? keys : keys.length > 0 ? ['*'] : [];
}

export function failedResult(name: string, error: MwError): TableResult {
  return { name, status: 'failed', ...NO_WORK, reason: error.message, error };
}

export function skippedResult(name: string, input: string): TableResult {
  return { name, status: 'skipped', ...NO_WORK, reason: `it needs ${input}, which was not built` };
}
