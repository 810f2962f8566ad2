/** The messages between the driver and our process on an executor. */
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import type { RemoteJob } from '@mw/mapreduce';
import type { ErrorCode } from '@mw/partitioned-store';
import type { EngineOptions } from '@mw/partitioned-store/duckdb';

export const VERSION = (
  JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as {
    version: string;
  }
).version;

/** Executors run built code, also when this module runs from its source. */
export const builtFile = (name: string): URL => new URL(`../dist/${name}.js`, import.meta.url);

/**
 * Describes one Spark job. The job has a folder on shared storage, with this as `spec.json` and
 * each task as `<n>.json`. To cancel the job, the driver removes the folder, and each process then
 * ends.
 */
export type JobSpec = { readonly version: string; readonly writer: string } & (
  | { readonly kind: 'model' | 'load'; readonly engine: EngineOptions }
  | {
      readonly kind: 'job';
      readonly artifact: string;
      readonly job: RemoteJob['settings'];
      readonly timeoutMs: number;
    }
);

export const SPEC_FILE = 'spec.json';

/** A task writes this file when a retry would not help. The driver then cancels the other tasks. */
export const FAILURE_FILE = 'failure.json';

/** An error as plain data. `facts` is set for an error from DuckDB. */
export interface SentError {
  readonly code: ErrorCode;
  readonly problem: string;
  readonly place?: object;
  readonly hint?: string;
  readonly facts?: Readonly<Record<string, string | undefined>>;
}

/** What one task of a build gives. */
export type TaskReply = { readonly index: number; readonly executor: string } & (
  { readonly result: unknown } | { readonly error: SentError }
);

/** What the probe found on one executor. */
export interface ProbeResult {
  readonly executor: string;
  readonly node: string;
  readonly version: string;
  /** The first folder that it does not share with the driver, and why. */
  readonly unshared?: { readonly folder: string; readonly why: string };
  readonly broken?: string;
}

/** A task's working folder is named for its executor. */
export const thisExecutor = (): string => `${hostname()}/${basename(process.cwd())}`;

/**
 * Encodes a value as base64, because `TRANSFORM` gives tabs and `\N` a meaning and can't escape
 * them.
 */
export const toLine = (value: unknown): string =>
  Buffer.from(JSON.stringify(value)).toString('base64');
export const fromLine = (line: string): unknown =>
  JSON.parse(Buffer.from(line, 'base64').toString());
