/** Prepares a thread for a job. The changes are permanent, so the thread must run nothing else. */
import { syncBuiltinESMExports } from 'node:module';
import { builtFile } from '../built-file.js';
import { fixClock } from './clock.js';
import { fixLocale } from './locale.js';
import { openRecorder, type Recorder } from './recorder.js';
import type { JobUse } from './usage.js';

/** The clock and time zone of a job. They are the same in every task. */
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
  // Needed in a Spark task's process. A local worker thread already runs in this zone.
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
    // Load our own package first, so that what it reads is not recorded as read by the job.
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
