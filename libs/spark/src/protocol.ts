/** What the driver and our process on an executor say to each other. */
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import type { RemoteJob } from '@mw/mapreduce';
import type { EngineOptions } from '@mw/partitioned-store/duckdb';

export const VERSION = (
  JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as {
    version: string;
  }
).version;

/** Executors run built code, also when this module runs from its source. */
export const builtFile = (name: string): URL => new URL(`../dist/${name}.js`, import.meta.url);

/**
 * One Spark job has a folder on shared storage, with this as `spec.json` and each task as
 * `<n>.json`. A process ends when the folder goes, which is how a cancelled job's tasks stop.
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

/** A job that would only fail again writes this. The driver then cancels the rest. */
export const FAILURE_FILE = 'failure.json';

/** An error as plain data. With `facts`, it is DuckDB's. */
export interface SentError {
  readonly code: string;
  readonly problem: string;
  readonly place?: object;
  readonly hint?: string;
  readonly facts?: Readonly<Record<string, string | undefined>>;
}

/** What one task of a build gives. */
export type TaskReply = { readonly index: number; readonly executor: string } & (
  { readonly result: unknown } | { readonly error: SentError }
);

/** What the check on connecting finds on one executor. */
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

/** `TRANSFORM` escapes nothing, and takes a tab or `\N` for its own. */
export const toLine = (value: unknown): string =>
  Buffer.from(JSON.stringify(value)).toString('base64');
export const fromLine = (line: string): unknown =>
  JSON.parse(Buffer.from(line, 'base64').toString());
