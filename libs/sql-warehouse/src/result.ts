import type { MwError, PartitionKey, Shape } from '@mw/partitioned-store';
import type { CheckResult } from './check/run-checks.js';

/** What a build did with one table, or what a plan says that it would do. */
export interface TableResult {
  readonly name: string;
  /** `stale` is a plan's word for `built`. `skipped` is left for want of an input, or by a range. */
  readonly status: 'built' | 'fresh' | 'stale' | 'failed' | 'skipped';
  /** The partitions that were worked out. `*` stands for an unpartitioned table. */
  readonly computed: readonly PartitionKey[];
  /** Those whose content then differed. A plan can know that only of sources. */
  readonly changed: readonly PartitionKey[];
  readonly reason: string;
  /** Rows in the table afterwards. */
  readonly rows?: number;
  /** Set when a range left stale partitions out. */
  readonly pending?: boolean;
  /** Set when a failure keeps readers from seeing this table's changes. It names the failure. */
  readonly held?: string;
  readonly notes?: readonly string[];
  /** The checks that found offending rows, warnings included. */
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
