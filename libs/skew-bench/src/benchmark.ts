import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import { duckdbEngine } from './engines/duckdb.js';
import {
  MODES,
  OUTPUTS,
  type Mode,
  type SkewEngine,
  type Trial,
  type Workload,
} from './engines/engine.js';
import { generateEvents, type DataOptions, type Dataset } from './generate.js';
import { checkAnswer, timeRun, type TimedRun } from './timed-run.js';
import { checkRange } from './limits.js';
import { mapReduceEngine } from './engines/mapreduce.js';
import {
  compareModes,
  rounded,
  skewRatio,
  type Comparison,
  type Measurement,
} from './results/result.js';
import { saveResults } from './results/save.js';

/** What to measure. `distribution` is that of the skewed data. */
export interface SkewOptions extends DataOptions {
  /** The folder for the data, each mode's output, the result files and the charts. */
  readonly output: string;
  /** The default is `stress`. */
  readonly workload?: Workload;
  /** The default, `all`, is every mode of the workload but `uniform_adaptive`. */
  readonly modes?: readonly (Mode | 'all')[];
  /** The default is 4. */
  readonly partitions?: number;
  /** The default is 8. */
  readonly saltBuckets?: number;
  /** Timed runs of each mode, after one warm-up run. The default is 3. */
  readonly repeats?: number;
  /** The default is one for each core. */
  readonly workers?: number;
  /** More engines to measure, in addition to `@mw/mapreduce` and DuckDB. */
  readonly engines?: readonly SkewEngine[];
  readonly signal?: AbortSignal;
  readonly onProgress?: (doing: string) => void;
}

/** The outcome of {@link runSkew}. */
export interface SkewReport {
  readonly measurements: readonly Measurement[];
  readonly comparisons: readonly Comparison[];
  /**
   * The greatest speed-up that balanced partitions could give on these cores, if reducing took all
   * the time.
   */
  readonly greatestGain: number | undefined;
  readonly cores: number;
  /** The result files and the charts. */
  readonly files: readonly string[];
}

interface Entry {
  readonly engine: SkewEngine;
  readonly mode: Mode;
  readonly trial: Trial;
  readonly runs: TimedRun[];
}

const cureOf = (mode: Mode) =>
  mode.endsWith('salted') ? 'salt' : mode.endsWith('adaptive') ? 'adaptive' : 'none';

/** Runs every mode once in each round. It fails if any run's rows differ from DuckDB's. */
export async function runSkew(options: SkewOptions): Promise<SkewReport> {
  const {
    output,
    workload = 'stress',
    partitions = 4,
    saltBuckets = 8,
    repeats = 3,
    signal,
    onProgress,
  } = options;
  const { workers = availableParallelism(), engines = [] } = options;
  checkRange({ partitions, saltBuckets, repeats }, 1, 4096);
  checkRange({ workers }, 1, 256);
  const modes = chooseModes(workload, options.modes);

  const datasets = new Map<string, Dataset>();
  for (const name of new Set(modes.map(dataOf))) {
    onProgress?.(`generating the ${name} data`);
    const kind: DataOptions = name === 'uniform' ? { ...options, distribution: name } : options;
    datasets.set(name, await generateEvents(join(output, 'data', name), kind, signal));
  }
  const entry = (engine: SkewEngine, mode: Mode): Entry => {
    const data = datasets.get(dataOf(mode)) as Dataset;
    return {
      engine,
      mode,
      runs: [],
      trial: { workload, cure: cureOf(mode), data, partitions, saltBuckets, signal },
    };
  };
  const duckdb = duckdbEngine(workers);
  const keys = [...new Set(modes.map(dataOf))].map((mode) => entry(duckdb, mode));
  const others = [mapReduceEngine(workers), ...engines].flatMap((engine) =>
    modes
      .filter((mode) => ['none', ...engine.cures].includes(cureOf(mode)))
      .map((mode) => entry(engine, mode)),
  );

  const answers = new Map<Dataset, readonly string[]>();
  for (let round = 0; round <= repeats; round++) {
    for (const { engine, mode, trial, runs } of [...keys, ...others]) {
      const what = `${mode} on ${engine.name}`;
      onProgress?.(`${round === 0 ? 'warm-up' : `run ${round} of ${repeats}`}: ${what}`);
      const dir = join(
        output,
        mode,
        engine.name === 'mw' ? '' : engine.name,
        `campaign_daily_${workload}`,
      );
      const run = await timeRun(engine, trial, dir);
      if (!answers.has(trial.data)) answers.set(trial.data, run.written);
      checkAnswer(what, run.written, answers.get(trial.data) ?? []);
      if (round > 0) runs.push(run);
    }
  }

  const measurements = [];
  for (const each of [...others, ...keys]) {
    const counted =
      workload === 'simple' ? undefined : await each.engine.countPartitions?.(each.trial);
    measurements.push(measure(each, counted ?? each.runs.at(-1)?.partitionRows ?? []));
  }
  const cores = availableParallelism();
  const skewed = measurements.find(({ record }) => record.mode === 'skewed');
  const ratio = skewed?.record.partition_skew_ratio ?? undefined;
  return {
    measurements,
    comparisons: compareModes(measurements.map(({ record }) => record)),
    greatestGain:
      ratio && rounded(Math.max(1, (ratio / partitions) * Math.min(cores, workers, partitions))),
    cores,
    files: await saveResults(output, measurements),
  };
}

const dataOf = (mode: Mode) => (mode.startsWith('uniform') ? 'uniform' : 'skewed');

function chooseModes(workload: Workload, given: SkewOptions['modes'] = ['all']): Mode[] {
  if (!Object.hasOwn(OUTPUTS, workload))
    throw new MwError('BAD_OPTION', `there is no workload named ${workload}`);
  const possible = MODES.filter((mode) => workload !== 'simple' || cureOf(mode) === 'none');
  const odd = given.find((mode) => mode !== 'all' && !possible.includes(mode));
  if (odd !== undefined || given.length === 0) {
    const hint = didYouMean(odd ?? '', possible) ?? `It has ${possible.join(', ')} and all.`;
    throw new MwError('BAD_OPTION', `the workload ${workload} has no mode "${odd ?? ''}"`, {
      hint,
    });
  }
  return possible.filter(
    (mode) => given.includes(mode) || (given.includes('all') && mode !== 'uniform_adaptive'),
  );
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (values.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

const timeText = (ms: number) => new Date(ms).toISOString().replace('Z', '+00:00');

function measure(
  { engine, mode, trial: { workload, cure, data, partitions, saltBuckets }, runs }: Entry,
  partitionRows: readonly number[],
): Measurement {
  const first = runs[0] as TimedRun;
  const last = runs.at(-1) as TimedRun;
  const seconds = runs.map((run) => run.seconds);
  const ofRows = (figure: (rows: readonly number[]) => number) =>
    partitionRows.length > 0 ? figure(partitionRows) : null;
  const slowest = runs.flatMap(({ slowestTaskMs }) => slowestTaskMs ?? []);
  const { distribution, rows } = data.options;
  return {
    partitionRows,
    record: {
      experiment_name: `campaign_skew_benchmark_${workload}`,
      benchmark_mode: workload,
      mode,
      distribution: distribution === 'hot' ? 'skewed' : distribution,
      rows,
      hot_ratio: rounded(data.hotRatio, 6),
      salt_buckets: cure === 'salt' ? saltBuckets : 0,
      shuffle_partitions: partitions,
      actual_output_rows: last.written.length,
      partition_rows_min: ofRows((all) => Math.min(...all)),
      partition_rows_max: ofRows((all) => Math.max(...all)),
      partition_rows_avg: ofRows((all) => rounded(all.reduce((a, b) => a + b) / all.length)),
      partition_skew_ratio: ofRows(skewRatio),
      start_time: timeText(first.start.getTime()),
      end_time: timeText(last.start.getTime() + last.seconds * 1000),
      elapsed_sec: rounded(median(seconds), 3),
      timestamp: timeText(Date.now()),
      repeats: runs.length,
      workers: engine.workers,
      engine: engine.name,
      elapsed_min_sec: rounded(Math.min(...seconds), 3),
      elapsed_max_sec: rounded(Math.max(...seconds), 3),
      slowest_task_sec: slowest.length > 0 ? rounded(median(slowest) / 1000, 3) : null,
      peak_memory_mb: engine.remote
        ? null
        : Math.round(Math.max(...runs.map(({ peakBytes }) => peakBytes)) / 2 ** 20),
    },
  };
}
