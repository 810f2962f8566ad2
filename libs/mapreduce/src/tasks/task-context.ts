/** What a task works with inside its worker. */
import { setTextIsTyped } from '../aggregate/compare.js';
import { Reader } from '../codec/bytes.js';
import { readValue } from '../codec/value.js';
import { enterJob } from '../environment/prepare.js';
import { plainText } from '../output/format.js';
import { failureOf } from '../job/job-error.js';
import type { Context, Emit, JobSettings } from '../job/job.js';
import { Combiner } from '../shuffle/combiner.js';
import { Sorter } from '../shuffle/sorter.js';
import { openContext, stagesOf, type Stage } from '../job/stage.js';
import { PULSE, SAMPLE_SIZE, TaskFailed, type Setting, type Shuffled } from './protocol.js';

export interface Workbench extends Setting {
  readonly job: JobSettings;
  readonly stages: readonly Stage[];
  readonly context: Context;
  readonly counters: ReadonlyMap<string, number>;
  readonly pulse: Int32Array;
  readonly beat: () => void;
}

/** A worker serves one run. It loads the job once, so that its compiled aggregators stay warm. */
let loaded: Promise<Pick<Workbench, 'job' | 'stages'>> | undefined;

async function load({ module, environment }: Setting) {
  try {
    const { default: job } = (await enterJob(module, environment)) as { default: JobSettings };
    return { job, stages: stagesOf(job) };
  } catch (error) {
    throw new TaskFailed(failureOf(error, { phase: 'load' }));
  }
}

export async function openWorkbench(setting: Setting, pulse: Int32Array): Promise<Workbench> {
  const code = await (loaded ??= load(setting));
  setTextIsTyped(setting.typed ?? false);
  const given = readValue(new Reader(Buffer.from(setting.params))) as object;
  const beat = () => void (pulse[PULSE.beat] = (pulse[PULSE.beat] ?? 0) + 1);
  const stages = code.stages.map((stage) => ({
    ...stage,
    partitions: setting.partitions ?? stage.partitions,
  }));
  return {
    ...setting,
    job: code.job,
    stages,
    ...openContext({ ...code.job.params, ...given }),
    pulse,
    beat,
  };
}

/** A stage's number in messages. A job of one stage has no need of it. */
export const stageNumber = ({ stages }: Workbench, index: number): number | undefined =>
  stages.length > 1 ? index + 1 : undefined;

/** A spreadsheet would run text that starts like a formula. */
export function csvCell(value: unknown): string {
  return typeof value === 'string' && /^\s*[=+\-@]|^[\t\r]/.test(value)
    ? `'${value}`
    : plainText(value);
}

export interface Collector {
  readonly emit: Emit;
  readonly finish: () => Shuffled;
}

/** Tracing counts each key's values, and a sort needs them all, so both leave the folding to the reduce side. */
export const combinesEarly = ({ tracing }: Setting, { fold, sortBy }: Stage): boolean =>
  fold !== undefined && !sortBy && !tracing;

/** Takes pairs into the shuffle of `stage`, or without one into a single sorted partition. */
export function openCollector(bench: Workbench, stage?: Stage): Collector {
  const { scratch, budget, tracing, adaptive } = bench;
  const routing = stage && { ...stage, sampled: adaptive };
  if (stage?.fold && combinesEarly(bench, stage)) {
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
