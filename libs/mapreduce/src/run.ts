import { statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname, resolve } from 'node:path';
import { makeWorkFolder, MwError } from '@mw/partitioned-store';
import { loadJob, writeModule, type LoadedJob } from './bundle.js';
import { Writer } from './codec/bytes.js';
import type { Key } from './codec/key.js';
import { writeValue } from './codec/value.js';
import { checkApart, findInputs, type Input } from './input/discover.js';
import type { Pair } from './job.js';
import { deliver, phaseFiles, removeAll, sortedFile } from './output.js';
import { runStages, type Execution } from './phases.js';
import { openPool } from './pool.js';
import type { JobCluster } from './remote/protocol.js';
import { runRemoteStages } from './remote/stages.js';
import { Merge } from './shuffle/merge.js';
import type { Segment } from './shuffle/run-file.js';
import { MAX_PARTITIONS } from './stage.js';
import type { JobProgress, StageStatistics } from './statistics.js';
import type { OutputColumn } from './table-row.js';

/** What to run a job on, where its pairs go, and what it may use. */
export interface RunOptions {
  readonly input: Input | readonly Input[];
  /** A file for `key<TAB>value` lines, in key order. It is replaced only on success. */
  readonly output?: string;
  /** In place of `output`: a folder for JSON Lines of `{ cells }`, the texts of these columns. */
  readonly table?: { readonly dir: string; readonly columns: readonly OutputColumn[] };
  /** A folder for CSV files of each stage's map, shuffle and reduce. It turns map-side combining off. */
  readonly phases?: string;
  readonly params?: Readonly<Record<string, unknown>>;
  /** Even out the reduce tasks, and split heavy keys where the job allows. The default is true. */
  readonly adaptive?: boolean;
  /** The number of reduce tasks of every stage, in place of the job's own. */
  readonly partitions?: number;
  /** The default is one for each core. */
  readonly workers?: number;
  /** For the shuffle, across all workers: bytes, or text such as `256MB`. The default is 1GB. */
  readonly memory?: number | string;
  /** Bytes of input for each map task. The default gives each worker a few tasks. */
  readonly splitSize?: number;
  /** How often a task is run again after its worker was lost. The default is 2. */
  readonly retries?: number;
  /** How long a task may spend on one row or value. The default is 5 minutes. */
  readonly timeoutMs?: number;
  /** Run the tasks there, and let it shuffle. It must see the input and `scratch` at the same paths. */
  readonly cluster?: JobCluster;
  /** Where to make the folder for spills. The default is the system's, or with a cluster the output's. */
  readonly scratch?: string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: JobProgress) => void;
}

/** The outcome of {@link runJob}. */
export interface RunResult<K extends Key = Key, V = unknown> {
  /** In key order. They are gathered only when there is no `output` or `table`. */
  readonly pairs: Pair<K, V>[];
  /** With `table`, the files that hold the rows. */
  readonly files: readonly string[];
  readonly counters: Readonly<Record<string, number>>;
  readonly stages: readonly StageStatistics[];
  readonly workers: number;
  /** Attempts that were lost and made again. */
  readonly retries: number;
  readonly ms: number;
}

const MAX_WORKERS = 256;

function bytesIn(size: number | string): number {
  const [, count, unit = '', binary] =
    /^(\d+(?:\.\d+)?) ?([KMGT]?)(i?)B?$/i.exec(String(size)) ?? [];
  return (
    Number(count) * (binary ? 1024 : 1000) ** ['', 'K', 'M', 'G', 'T'].indexOf(unit.toUpperCase())
  );
}

function readLimits(options: RunOptions) {
  const {
    workers = availableParallelism(),
    memory = '1GB',
    splitSize,
    partitions = 1,
    retries = 2,
    timeoutMs = 300_000,
  } = options;
  const need = (holds: boolean, problem: string) => {
    if (!holds) throw new MwError('BAD_OPTION', problem);
  };
  need(
    Number.isInteger(workers) && workers >= 1 && workers <= MAX_WORKERS,
    `workers must be from 1 to ${MAX_WORKERS}`,
  );
  need(bytesIn(memory) >= 1000, `memory must be a size such as 256MB, not ${memory}`);
  need(
    splitSize === undefined || (Number.isInteger(splitSize) && splitSize >= 1),
    'splitSize must be a number of bytes',
  );
  need(
    Number.isInteger(partitions) && partitions >= 1 && partitions <= MAX_PARTITIONS,
    `partitions must be from 1 to ${MAX_PARTITIONS}`,
  );
  need(timeoutMs > 0, 'the time-out must be above 0');
  const folder =
    options.output !== undefined &&
    statSync(options.output, { throwIfNoEntry: false })?.isDirectory();
  return {
    workers,
    splitSize,
    retries,
    timeoutMs,
    budget: Math.ceil(bytesIn(memory) / workers),
    refuseFolder: () => need(!folder, 'the output must be a file, and is a folder'),
  };
}

/**
 * Runs a job on worker threads.
 * @param module The path of a module whose default export is the job, or `wordcount`.
 */
export async function runJob<K extends Key = Key, V = unknown>(
  module: string | LoadedJob,
  options: RunOptions,
): Promise<RunResult<K, V>> {
  const began = performance.now();
  const { output, phases, cluster, signal, onProgress } = options;
  const table = options.table && { ...options.table, dir: resolve(options.table.dir) };
  const { workers, splitSize, budget, refuseFolder, ...limits } = readLimits(options);
  if (cluster && phases !== undefined)
    throw new MwError('BAD_OPTION', 'phases can be written only by a local run');
  const leftovers = [await makeWorkFolder(options.scratch ?? (cluster && dirname(output ?? '.')))];
  const [scratch = ''] = leftovers;
  // The threads start while the job is bundled and its input is listed.
  const pool = await openPool({ workers: cluster ? 1 : workers, signal, ...limits });
  try {
    const job = typeof module === 'string' ? await loadJob(module) : module;
    const inputs = [options.input].flat();
    const files = await findInputs(inputs, job.settings);
    if (output !== undefined)
      checkApart(output, inputs, [...files.map(({ path }) => path), ...job.files]);
    if (phases !== undefined) checkApart(phases, inputs, []);
    refuseFolder();
    if (table) await mkdir(table.dir, { recursive: true });

    const params = new Writer();
    writeValue(params, options.params ?? {});
    const setting = {
      ...{ scratch, budget, tracing: phases !== undefined, partitions: options.partitions },
      adaptive: (options.adaptive ?? true) && phases === undefined,
      module: await writeModule(job.code, scratch),
      params: new Uint8Array(params.bytes.subarray(0, params.length)),
    };
    const execution: Execution = { job, pool, setting, workers, splitSize, table, onProgress };
    const {
      stages,
      counters,
      output: sorted,
      files: written,
    } = await (cluster
      ? runRemoteStages(cluster, execution, files, { timeoutMs: limits.timeoutMs, signal })
      : runStages(execution, files));
    const products = [
      ...(output === undefined ? [] : [sortedFile(execution, output, sorted)]),
      ...(phases === undefined ? [] : phaseFiles(execution, phases, stages)),
    ];
    signal?.throwIfAborted();
    await deliver(products, scratch, leftovers);
    return {
      pairs: output === undefined ? (gather(sorted, scratch) as Pair<K, V>[]) : [],
      files: written,
      ...{
        counters,
        workers: cluster?.slots ?? workers,
        retries: pool.retried(),
        ms: performance.now() - began,
      },
      stages: stages.map(({ statistics }) => statistics),
    };
  } finally {
    await pool.close();
    await removeAll(leftovers);
  }
}

function gather(segments: readonly Segment[], scratch: string): Pair[] {
  const pairs: Pair[] = [];
  const merge = new Merge(segments, scratch);
  try {
    while (merge.nextKey()) while (merge.hasValue()) pairs.push([merge.key(), merge.takeValue()]);
  } finally {
    merge.close();
  }
  return pairs;
}
