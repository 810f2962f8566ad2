/** What the benchmark asks of an engine. */
import type { Column, Row } from '@mw/partitioned-store';
import type { Dataset } from '../generate.js';

/** `simple` is a plain group-by. `stress` and `join` send every row through the shuffle. */
export type Workload = 'simple' | 'stress' | 'join';

/**
 * A mode is a data set and a way to handle skew. `uniform_adaptive` shows what balancing costs when
 * there is no skew.
 */
export const MODES = [
  'uniform',
  'skewed',
  'skewed_salted',
  'skewed_adaptive',
  'uniform_adaptive',
] as const;

/** One of {@link MODES}. */
export type Mode = (typeof MODES)[number];

/** One run of one mode. */
export interface Trial {
  readonly workload: Workload;
  readonly cure: 'none' | 'salt' | 'adaptive';
  readonly data: Dataset;
  readonly partitions: number;
  readonly saltBuckets: number;
  readonly signal: AbortSignal | undefined;
}

/** What a run gives. */
export interface Outcome {
  /** With the workload's {@link OUTPUTS}, in any order. Counts are bigints, and times ISO 8601. */
  readonly rows: readonly Row[];
  /** The rows that each partition of the first shuffle got, if the engine tells. */
  readonly partitionRows?: readonly number[];
  readonly slowestTaskMs?: number;
}

/** Something that runs the workloads. */
export interface SkewEngine {
  readonly name: string;
  readonly workers: number;
  /** The ways to handle skew that it supports, apart from `none`. */
  readonly cures: readonly Trial['cure'][];
  /** Set if it runs in other processes, whose memory can't be measured from here. */
  readonly remote?: boolean;
  readonly run: (trial: Trial) => Promise<Outcome>;
  /** Counts the rows of each partition, if `run` does not return them. It is not timed. */
  readonly countPartitions?: (trial: Trial) => Promise<readonly number[]>;
}

const counts = (...names: string[]) => names.map((name): Column => ({ name, type: 'long' }));
const KEYS: readonly Column[] = [
  { name: 'dt', type: 'date' },
  { name: 'campaign_id', type: 'string' },
];

/** The columns of each workload's result. */
export const OUTPUTS: Readonly<Record<Workload, readonly Column[]>> = {
  simple: [...KEYS, ...counts('impressions')],
  stress: [
    ...KEYS,
    ...counts('impressions', 'clicks', 'valid_events'),
    { name: 'last_event_time', type: 'timestamp' },
    ...counts('users'),
  ],
  join: [
    ...KEYS,
    { name: 'advertiser_id', type: 'string' },
    ...counts('valid_events', 'spend_cents'),
  ],
};
