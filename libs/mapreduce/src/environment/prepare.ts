/** Prepares a thread for a job. The changes last, so it must be one that runs no other code. */
import { syncBuiltinESMExports } from 'node:module';
import { builtFile } from '../built-file.js';
import { fixClock } from './clock.js';
import { fixLocale } from './locale.js';
import { openRecorder, type Recorder } from './recorder.js';
import type { JobUse } from './usage.js';

/** What a job sees of the world, the same in every task. */
export interface Environment {
  /** In milliseconds since 1970. */
  readonly clock: number;
  readonly timezone: string;
  /** If set, what the job uses is recorded, with paths relative to this folder. */
  readonly root?: string;
}

let recorder: Recorder | undefined;

/** Loads the job's module. A thread does this once. */
export async function prepareAndLoadJob(
  module: string,
  environment: Environment,
): Promise<unknown> {
  const { clock, timezone, root } = environment;
  // This changes the zone of a Spark task's process. A worker thread already runs in it.
  process.env.TZ = timezone;
  fixClock((call) => {
    recorder?.noteClock(call);
    return clock;
  });
  fixLocale();
  if (root === undefined) return import(module);

  const [{ watchFiles }, { watchHost }] = await Promise.all([
    import('./watch-files.js'),
    import('./watch-host.js'),
    // The job imports this too, and what loading it reads is not the job's doing.
    import(builtFile('index').href),
  ]);
  recorder = openRecorder(root, module);
  watchFiles(recorder, module);
  watchHost(recorder);
  syncBuiltinESMExports();
  return recorder.whileLoading(() => import(module));
}

/** What the job has used on this thread since the last call. */
export const takeUse = (): JobUse => recorder?.take() ?? {};
