/** Both sides of a benchmark run as whole processes, start-up included. */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Usage } from './harness.js';

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

export interface Finished extends Usage {
  readonly stdout: string;
}

export function node(args: readonly string[], input?: string): Finished {
  const { status, output } = spawnSync(
    process.execPath,
    ['--require', path('report-peak.cjs'), ...args],
    {
      input,
      encoding: 'utf8',
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      maxBuffer: Infinity,
    },
  );
  const [, stdout, stderr, peakKb] = output;
  if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${stderr ?? ''}`);
  return { stdout: stdout ?? '', peakMb: Number(peakKb) / 1024 };
}

export function mw(...args: string[]): Finished {
  return node([path('../../../apps/runner/bin/mw.js'), ...args]);
}

/** Runs SQL on DuckDB with its default settings. */
export function duckdb(sql: string): Finished {
  return node([path('bare-duckdb.js')], sql);
}
