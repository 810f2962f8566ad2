export type { Aggregation, Aggregator, ResultOf } from './aggregate/aggregator.js';
export { count } from './aggregate/count.js';
export { distinct } from './aggregate/distinct.js';
export { max, min, top } from './aggregate/extremes.js';
export { mean, sum, type Addend, type Places, type SumOf } from './aggregate/sum.js';
export type { LoadedJob } from './bundle/bundle.js';
export { partitionOf, type Key } from './codec/key.js';
export { Decimal } from './decimal.js';
export type { JobUse } from './environment/usage.js';
export type { Input } from './input/discover.js';
export { JobError, type Failure } from './job/job-error.js';
export { chain, defineJob } from './job/job.js';
export type { AggregateStage, Context, Emit, Job, JobSettings, Pair, Pairs } from './job/job.js';
export type { PlainStage, Reducer, SplitRule, TextRow } from './job/job.js';
export { runLocal, type LocalOptions, type LocalResult } from './run/local.js';
export type { JobCluster, RemoteJob } from './remote/protocol.js';
export { runJob, type RunOptions, type RunResult } from './run/run.js';
export type {
  HeavyKey,
  JobProgress,
  PartitionStatistics,
  StageStatistics,
} from './run/statistics.js';
export type { OutputColumn } from './output/table-row.js';
