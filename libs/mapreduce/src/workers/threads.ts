/** Runs tasks on worker threads of this process, with time-outs and retries. */
import pLimit from 'p-limit';
import type { ErrorCode } from '@mw/partitioned-store';
import { builtFile } from '../built-file.js';
import { PROGRESS, type Reply, type Request } from '../tasks/protocol.js';

const POLL_MS = 50;

export interface ThreadOptions {
  readonly workers: number;
  readonly retries: number;
  readonly timeoutMs: number;
}

export type Task = Omit<Request, 'progress'>;

/** How a task ended, as plain data. `lost` means that no attempt gave a reply. */
export type TaskEnd = { readonly retried: number } & (
  | { readonly reply: Reply; readonly ms: number }
  | {
      readonly lost: { readonly problem: string; readonly code: ErrorCode; readonly split: number };
    }
);

export interface Threads {
  /** @param onSplit Called with the index of the split that the task is reading. */
  readonly run: (task: Task, onSplit: (split: number) => void) => Promise<TaskEnd>;
  /** Ends every thread. Tasks that wait or run are rejected. */
  readonly close: () => Promise<void>;
}

export async function openThreads(
  { workers, retries, timeoutMs }: ThreadOptions,
  signal?: AbortSignal,
): Promise<Threads> {
  const { Tinypool } = await import('tinypool');
  const threads = new Tinypool({
    filename: builtFile('worker').href,
    minThreads: workers,
    maxThreads: workers,
    execArgv: [],
    // With a large young generation, a row group's values are freed before the collector copies
    // them.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  // The pool replaces an idle thread that dies, so the error can be ignored.
  threads.on('error', () => undefined);
  const limit = pLimit(workers);
  const closing = new AbortController();
  const stopped = signal ? AbortSignal.any([signal, closing.signal]) : closing.signal;

  const run: Threads['run'] = (task, onSplit) =>
    limit(async () => {
      for (let retried = 0; ; retried++) {
        stopped.throwIfAborted();
        const progress = new Int32Array(new SharedArrayBuffer(PROGRESS.size * 4));
        const watchdog = new AbortController();
        const began = performance.now();
        let seen = '';
        let since = began;
        const timer = setInterval(() => {
          if (progress.join() !== seen || !progress[PROGRESS.started]) {
            seen = progress.join();
            since = performance.now();
          }
          if (stopped.aborted || progress[PROGRESS.exited]) watchdog.abort();
          if (performance.now() - since > timeoutMs) watchdog.abort('timeout');
          onSplit(progress[PROGRESS.split] ?? 0);
        }, POLL_MS);

        try {
          const reply = (await threads.run(
            { ...task, progress },
            { signal: watchdog.signal },
          )) as Reply;
          return { reply, retried, ms: performance.now() - began };
        } catch (error) {
          stopped.throwIfAborted();
          const lost = (problem: string, code: ErrorCode) => ({
            retried,
            lost: { problem, code, split: progress[PROGRESS.split] ?? 0 },
          });
          if (watchdog.signal.reason === 'timeout')
            return lost(`it made no progress for ${timeoutMs / 1000} s`, 'JOB_TIMEOUT');
          const why = watchdog.signal.aborted
            ? 'the job called process.exit'
            : (error as Error).message;
          const times = retried === 0 ? 'once' : `${retried + 1} times`;
          if (retried >= retries)
            return lost(`its worker was lost ${times}: ${why}`, 'WORKER_LOST');
        } finally {
          clearInterval(timer);
        }
      }
    });

  return {
    run,
    close: async () => {
      closing.abort();
      await threads.destroy();
    },
  };
}
