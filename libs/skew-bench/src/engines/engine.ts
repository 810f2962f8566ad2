/** What the benchmark asks of an engine. */
import type { Column, Row } from '@mw/partitioned-store';
import type { Dataset } from '../generate.js';

/** `simple` is a plain group-by. `stress` and `join` send every row through the shuffle. */
export type Workload = 'simple' | 'stress' | 'join';

/** The data, and what is done about its skew. `uniform_adaptive` shows what the cure costs when nothing is wrong. */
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
  /** The cures that it has, beside none. */
  readonly cures: readonly Trial['cure'][];
  /** It runs in other processes, so this one's memory says nothing of it. */
  readonly remote?: boolean;
  readonly run: (trial: Trial) => Promise<Outcome>;
  /** For an engine whose runs don't tell `partitionRows`. It is not timed. */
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
