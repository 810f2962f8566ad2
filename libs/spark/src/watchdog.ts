/**
 * A thread that kills the process after a cancellation or a time-out, even if the main thread is
 * stuck.
 */
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { workerData } from 'node:worker_threads';
import { FAILURE_FILE, SPEC_FILE } from './protocol.js';

const { folder, scratch, progress, timeoutMs } = workerData as {
  folder: string;
  scratch: string;
  progress: Int32Array;
  timeoutMs: number;
};
const executor = process.ppid;
let seen = '';
let since = performance.now();

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function end(): void {
  try {
    rmSync(scratch, { recursive: true, force: true });
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

setInterval(() => {
  if (!existsSync(join(folder, SPEC_FILE)) || !isRunning(executor)) end();
  // If all counters are zero, the process is waiting for Spark and not running the job.
  if (progress.join() !== seen || progress.every((count) => count === 0)) {
    seen = progress.join();
    since = performance.now();
  }
  if (performance.now() - since <= timeoutMs) return;
  const failure = { phase: 'map', problem: `it made no progress for ${timeoutMs / 1000} s` };
  writeFileSync(join(folder, FAILURE_FILE), JSON.stringify(failure));
  end();
}, 250);
