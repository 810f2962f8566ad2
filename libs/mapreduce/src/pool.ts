/** Runs tasks on worker threads, and watches over them. */
import pLimit from 'p-limit';
import { JobError, type Failure } from './job-error.js';
import { PULSE, type Kind, type Reply, type Setting, type Tasks } from './tasks/protocol.js';

/** Workers run built code, also when this module runs from its source. */
export const builtFile = (name: string): URL => new URL(`../dist/${name}.js`, import.meta.url);

const POLL_MS = 50;

export interface PoolOptions {
  readonly workers: number;
  readonly retries: number;
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

interface Watch {
  /** Where the task is, given the index of the split that it is reading. */
  readonly place: (split: number) => Omit<Failure, 'problem'>;
  readonly onPulse?: (split: number) => void;
}

export interface Pool {
  readonly run: <K extends Kind>(
    job: string,
    setting: Setting,
    kind: K,
    input: Tasks[K]['input'],
    watch: Watch,
  ) => Promise<Timed<Tasks[K]['output']>>;
  /** How many attempts were lost and made again. */
  readonly retried: () => number;
  /** Ends every thread. Tasks that wait or run are rejected. */
  readonly close: () => Promise<void>;
}

interface Timed<T> {
  readonly output: T;
  readonly ms: number;
}

export async function openPool({
  workers,
  retries,
  timeoutMs,
  signal,
}: PoolOptions): Promise<Pool> {
  const { Tinypool } = await import('tinypool');
  const threads = new Tinypool({
    filename: builtFile('worker').href,
    minThreads: workers,
    maxThreads: workers,
    execArgv: [],
    // A row group's values should die young, and not be copied about by the collector.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  // An idle thread that dies is replaced, and that is all there is to do about it.
  threads.on('error', () => undefined);
  const limit = pLimit(workers);
  const closing = new AbortController();
  const stopped = signal ? AbortSignal.any([signal, closing.signal]) : closing.signal;
  let retried = 0;

  const run: Pool['run'] = (job, setting, kind, input, { place, onPulse }) =>
    limit(async () => {
      for (let attempt = 0; ; attempt++) {
        stopped.throwIfAborted();
        const pulse = new Int32Array(new SharedArrayBuffer(PULSE.size * 4));
        const watchdog = new AbortController();
        const began = performance.now();
        let [seen, since] = ['', began];
        const timer = setInterval(() => {
          if (pulse.join() !== seen || !pulse[PULSE.started])
            [seen, since] = [pulse.join(), performance.now()];
          if (stopped.aborted || pulse[PULSE.exited]) watchdog.abort();
          if (performance.now() - since > timeoutMs) watchdog.abort('timeout');
          onPulse?.(pulse[PULSE.split] ?? 0);
        }, POLL_MS);

        let reply: Reply<typeof kind>;
        try {
          reply = (await threads.run(
            { kind, setting, input, pulse },
            { signal: watchdog.signal },
          )) as typeof reply;
        } catch (error) {
          stopped.throwIfAborted();
          const fail = (problem: string, code: string) =>
            new JobError(job, { ...place(pulse[PULSE.split] ?? 0), problem }, code);
          if (watchdog.signal.reason === 'timeout')
            throw fail(`it made no progress for ${timeoutMs / 1000} s`, 'JOB_TIMEOUT');
          const why = watchdog.signal.aborted
            ? 'the job called process.exit'
            : (error as Error).message;
          if (attempt >= retries)
            throw fail(
              `its worker was lost ${attempt === 0 ? 'once' : `${attempt + 1} times`}: ${why}`,
              'WORKER_LOST',
            );
          retried++;
          continue;
        } finally {
          clearInterval(timer);
        }
        if ('failure' in reply) throw new JobError(job, reply.failure);
        return { output: reply.output, ms: performance.now() - began };
      }
    });

  return {
    run,
    retried: () => retried,
    close: async () => {
      closing.abort();
      await threads.destroy();
    },
  };
}
