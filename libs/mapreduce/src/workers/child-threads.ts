/**
 * Worker threads in a child process. All threads of a process share one time zone, so a job that
 * needs another zone than the caller's gets a process of its own.
 */
import { fork } from 'node:child_process';
import { builtFile } from '../built-file.js';
import { openThreads } from './threads.js';
import type { Task, TaskEnd, ThreadOptions, Threads } from './threads.js';

/** The argument that makes the worker's module call {@link serveThreads}. */
export const SERVE_THREADS = '--serve-threads';

type Message = { readonly id: number } & ({ readonly split: number } | { readonly end: TaskEnd });

interface Waiting {
  readonly resolve: (end: TaskEnd) => void;
  readonly reject: (reason: unknown) => void;
  readonly onSplit: (split: number) => void;
}

export function openChildThreads(
  options: ThreadOptions,
  timezone: string,
  signal?: AbortSignal,
): Threads {
  const child = fork(builtFile('worker'), [SERVE_THREADS, JSON.stringify(options)], {
    env: { ...process.env, TZ: timezone },
    execArgv: process.execArgv.filter((flag) => /^--max[-_]old[-_]space[-_]size=/.test(flag)),
    serialization: 'advanced',
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const waiting = new Map<number, Waiting>();
  let nextId = 0;

  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('exit', (code, killedBy) => resolve(killedBy ?? `exit code ${String(code)}`));
  });
  const lost = ended.then((why): TaskEnd => {
    const problem = `the process of its workers ended: ${why}`;
    return { retried: 0, lost: { problem, code: 'WORKER_LOST', split: 0 } };
  });
  const onAbort = () => waiting.forEach(({ reject }) => reject(signal?.reason));
  signal?.addEventListener('abort', onAbort);
  child.on('message', (message: Message) => {
    const task = waiting.get(message.id);
    if ('split' in message) return task?.onSplit(message.split);
    waiting.delete(message.id);
    task?.resolve(message.end);
  });

  return {
    run: (task, onSplit) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const id = nextId++;
        waiting.set(id, { resolve, reject, onSplit });
        void lost.then(resolve);
        // A message that can't be sent means that the process has ended, which `lost` reports.
        child.send({ id, task }, () => undefined);
      }),
    close: async () => {
      signal?.removeEventListener('abort', onAbort);
      if (child.connected) child.disconnect();
      await ended;
    },
  };
}

/** Runs in the child process. It ends when the parent disconnects or dies. */
export function serveThreads(options: ThreadOptions): void {
  const opening = openThreads(options);
  const send = (message: Message) => process.send?.(message, undefined, {}, () => undefined);
  const end = () => void opening.then(({ close }) => close()).finally(() => process.exit());
  // Ctrl-C reaches the whole process group. Ignore it here, because the parent stops the job.
  process.on('SIGINT', () => undefined);
  process.on('disconnect', end);
  process.on('message', ({ id, task }: { id: number; task: Task }) => {
    opening
      .then(({ run }) => run(task, (split) => send({ id, split })))
      .then((result) => send({ id, end: result }), end);
  });
  if (!process.connected) end();
}
