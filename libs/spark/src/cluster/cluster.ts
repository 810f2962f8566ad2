/** Runs build tasks and MapReduce jobs as Spark jobs. Spark schedules, shuffles and retries. */
import { readFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Failure, JobCluster } from '@mw/mapreduce';
import { MwError, type Cluster } from '@mw/partitioned-store';
import { makeWorkFolder, thisWriter } from '@mw/partitioned-store/internal';
import { SqlError } from '@mw/partitioned-store/duckdb';
import { SparkSession, type SessionOptions } from '../client/session.js';
import { probe } from './probe.js';
import {
  FAILURE_FILE,
  fromLine,
  SPEC_FILE,
  VERSION,
  type JobSpec,
  type SentError,
  type TaskReply,
} from '../protocol.js';
import { afterShuffle, BLOCK_COLUMNS, command, eachTask } from './transform.js';

/** How to use a cluster. */
export interface ClusterOptions extends SessionOptions {
  /** Folders that every executor must be able to read and write at the same path. Work files go into the first. */
  readonly shared: readonly [string, ...string[]];
  /** Node's path on the executors. The default is `node`, from their PATH. */
  readonly node?: string;
}

/** What `build` and `runJob` take as their `cluster`. */
export interface SparkCluster extends Cluster, JobCluster {
  readonly session: SparkSession;
  /** How many tasks each executor has finished. */
  readonly tasksRun: ReadonlyMap<string, number>;
  readonly close: () => Promise<void>;
}

/** Connects, and checks that the executors have Node, this version of mw and the shared folders. */
export async function connectCluster(url: string, options: ClusterOptions): Promise<SparkCluster> {
  const { node = 'node', signal } = options;
  const folders = options.shared.map((folder) => resolve(folder));
  const session = await SparkSession.open(url, options);
  const tasksRun = new Map<string, number>();
  const count = (executor: string) => tasksRun.set(executor, (tasksRun.get(executor) ?? 0) + 1);

  async function withJobFolder<T>(
    spec: JobSpec,
    tasks: readonly unknown[],
    work: (folder: string) => Promise<T>,
  ) {
    const folder = await makeWorkFolder(folders[0] ?? '');
    try {
      await writeFile(join(folder, SPEC_FILE), JSON.stringify(spec));
      for (const [n, task] of tasks.entries())
        await writeFile(join(folder, `${n}.json`), JSON.stringify(task));
      return await work(folder);
    } finally {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  try {
    await session.configure({ 'spark.sql.adaptive.enabled': 'true' }, signal);
    const slots = await probe(session, { node, folders, signal });
    const threads = Number((await session.setting('spark.task.cpus', signal)) ?? 1);
    const common = { version: VERSION, writer: thisWriter() };
    return {
      session,
      slots,
      tasksRun,
      close: () => session.close(),
      runTasks: (kind, tasks, { signal: stop, ...engine }) =>
        withJobFolder(
          { ...common, kind, engine: { ...engine, threads } },
          tasks,
          async (folder) => {
            const rows = await session.rows<{ line: string }>(
              eachTask(tasks.length, command(node, 'task', folder)),
              stop,
            );
            const replies = new Map(
              rows
                .map(({ line }) => fromLine(line) as TaskReply)
                .map((reply) => [reply.index, reply]),
            );
            return tasks.map((_, n) => {
              const reply = replies.get(n);
              if (!reply)
                return { error: new MwError('SPARK_FAILED', `task ${n} ended without a result`) };
              count(reply.executor);
              return 'error' in reply
                ? { error: restoreError(reply.error) }
                : { result: reply.result as never };
            });
          },
        ),
      runSteps: async ({ code, settings, tasks, timeoutMs, signal: stop }) => {
        const artifact = await session.addArtifact(Buffer.from(code), '.mjs', stop);
        return withJobFolder(
          { ...common, kind: 'job', artifact, job: settings, timeoutMs },
          tasks,
          async (folder) => {
            await writeFile(join(folder, 'job.mjs'), code);
            let sql = eachTask(tasks.length, command(node, 0, folder), BLOCK_COLUMNS);
            for (let step = 1; step <= settings.stages; step++)
              sql = afterShuffle(sql, command(node, step, folder));
            return untilFailure(folder, stop, (either) =>
              session.rows<{ line: string }>(sql, either),
            );
          },
        );
      },
      noteWorker: count,
    };
  } catch (error) {
    await session.close();
    throw error;
  }
}

function restoreError({ code, problem, place, hint, facts }: SentError): MwError {
  return facts ? new SqlError(facts) : new MwError(code, problem, { ...place, hint });
}

/**
 * Cancels the Spark job at the first failure of the user's code, which Spark would otherwise retry.
 */
async function untilFailure(
  folder: string,
  signal: AbortSignal | undefined,
  run: (signal: AbortSignal) => Promise<{ line: string }[]>,
): Promise<{ lines: string[] } | { failure: Failure }> {
  const read = () => {
    try {
      return JSON.parse(readFileSync(join(folder, FAILURE_FILE), 'utf8')) as Failure;
    } catch {
      return undefined;
    }
  };
  const failed = new AbortController();
  const timer = setInterval(() => read() && failed.abort(), 200);
  try {
    const rows = await run(signal ? AbortSignal.any([signal, failed.signal]) : failed.signal);
    const failure = read();
    return failure ? { failure } : { lines: rows.map(({ line }) => line) };
  } catch (error) {
    const failure = read();
    if (!failure || signal?.aborted) throw error;
    return { failure };
  } finally {
    clearInterval(timer);
  }
}
