/** The loaded job, settings and counters that a task uses inside its worker. */
import { setTextIsTyped } from '../aggregate/compare.js';
import { Reader } from '../codec/bytes.js';
import { readValue } from '../codec/value.js';
import { prepareAndLoadJob } from '../environment/prepare.js';
import { plainText } from '../output/format.js';
import { failureOf } from '../job/job-error.js';
import type { Context, Emit, JobSettings } from '../job/job.js';
import { Combiner } from '../shuffle/combiner.js';
import { Sorter } from '../shuffle/sorter.js';
import { openContext, stagesOf, type Stage } from '../job/stage.js';
import { PROGRESS, SAMPLE_SIZE, TaskFailed, type RunSettings, type Shuffled } from './protocol.js';

export interface TaskContext extends RunSettings {
  readonly job: JobSettings;
  readonly stages: readonly Stage[];
  readonly context: Context;
  readonly counters: ReadonlyMap<string, number>;
  readonly progress: Int32Array;
  readonly heartbeat: () => void;
}

/** A worker serves one run and loads the job once, so V8 keeps the job's optimised code. */
let loaded: Promise<Pick<TaskContext, 'job' | 'stages'>> | undefined;

async function load({ module, environment }: RunSettings) {
  try {
    const { default: job } = (await prepareAndLoadJob(module, environment)) as {
      default: JobSettings;
    };
    return { job, stages: stagesOf(job) };
  } catch (error) {
    throw new TaskFailed(failureOf(error, { phase: 'load' }));
  }
}

export async function openTaskContext(
  setting: RunSettings,
  progress: Int32Array,
): Promise<TaskContext> {
  const code = await (loaded ??= load(setting));
  setTextIsTyped(setting.typed ?? false);
  const given = readValue(new Reader(Buffer.from(setting.params))) as object;
  const heartbeat = () =>
    void (progress[PROGRESS.heartbeat] = (progress[PROGRESS.heartbeat] ?? 0) + 1);
  const stages = code.stages.map((stage) => ({
    ...stage,
    partitions: setting.partitions ?? stage.partitions,
  }));
  return {
    ...setting,
    job: code.job,
    stages,
    ...openContext({ ...code.job.params, ...given }),
    progress,
    heartbeat,
  };
}

/** A stage's number in messages. A job of one stage has no need of it. */
export const stageNumber = ({ stages }: TaskContext, index: number): number | undefined =>
  stages.length > 1 ? index + 1 : undefined;

/**
 * A value as a CSV cell. Text that starts like a formula gets a quote, or a spreadsheet would run
 * it.
 */
export function csvCell(value: unknown): string {
  return typeof value === 'string' && /^\s*[=+\-@]|^[\t\r]/.test(value)
    ? `'${value}`
    : plainText(value);
}

export interface Collector {
  readonly emit: Emit;
  readonly finish: () => Shuffled;
}

/**
 * Whether to combine before the shuffle. Tracing and `sortBy` both need every value on the reduce
 * side.
 */
export const combinesEarly = ({ tracing }: RunSettings, { fold, sortBy }: Stage): boolean =>
  fold !== undefined && !sortBy && !tracing;

/** Collects pairs for the shuffle of `stage`. With no stage, they go into one sorted partition. */
export function openCollector(task: TaskContext, stage?: Stage): Collector {
  const { scratch, budget, tracing, adaptive } = task;
  const routing = stage && { ...stage, sampled: adaptive };
  if (stage?.fold && combinesEarly(task, stage)) {
    const sorter = new Sorter(scratch, budget * 0.3, routing);
    const combiner = new Combiner(stage.fold, sorter, budget * 0.5);
    return {
      emit: (key, value) => combiner.add(key, value),
      finish: () => {
        combiner.flush();
        return { runs: sorter.finish(), pairs: combiner.pairs, sample: [] };
      },
    };
  }
  const sorter = new Sorter(scratch, budget * (tracing ? 0.2 : 0.6), routing);
  const sample: string[][] = [];
  let pairs = 0;
  return {
    emit: (key, value) => {
      sorter.add(key, value);
      if (++pairs <= SAMPLE_SIZE && tracing && stage) sample.push([csvCell(key), csvCell(value)]);
    },
    finish: () => ({ runs: sorter.finish(), pairs, sample }),
  };
}
