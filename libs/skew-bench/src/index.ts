export { runSkew, type SkewOptions, type SkewReport } from './benchmark.js';
export {
  OUTPUTS,
  type Mode,
  type Outcome,
  type SkewEngine,
  type Trial,
  type Workload,
} from './engines/engine.js';
export { generateEvents, type DataOptions, type Dataset, type Distribution } from './generate.js';
export { profileKey, type KeyProfile, type ProfileOptions } from './profile.js';
export type { Comparison, Measurement, SkewRecord } from './results/result.js';
