/** One step of a job, in a process on the cluster. It runs the same tasks as a local worker. */
import { appendFileSync, closeSync, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeWorkFolder } from '@mw/partitioned-store/internal';
import type { Failure } from '../job/job-error.js';
import { bytesIn, recordsIn, type Segment } from '../shuffle/run-file.js';
import { TaskFailed, type Counted, type Shuffled, type Tasks } from '../tasks/protocol.js';
import { REPORTS, type RemoteJob, type Report } from './protocol.js';

/** What the cluster gives to the process that runs a step. */
export interface StepContext {
  /** The job's code, as a URL. */
  readonly module: string;
  /** A temporary folder that only this process uses. */
  readonly scratch: string;
  /** Counters that change while a task makes progress. They are all zero between tasks. */
  readonly progress: Int32Array;
  readonly worker: string;
  readonly lines: AsyncIterable<string>;
  readonly write: (line: string) => void;
  readonly taskOf: (index: number) => unknown;
}

const BLOCK_BYTES = 3 << 16;

const rankOf = (...numbers: number[]) => numbers.map((n) => String(n).padStart(10, '0')).join('.');

/**
 * Runs one step. Returns a failure of the job's own code, and throws any error that a retry may
 * fix.
 */
export async function runRemoteStep(
  step: number,
  settings: RemoteJob['settings'],
  context: StepContext,
): Promise<Failure | undefined> {
  const { default: runTask } = await import('../worker.js');
  const { module, progress, worker, lines, write } = context;
  const { budget, partitions, stages, table, environment, typed } = settings;
  const isLast = step === stages;
  const local = join(context.scratch, 'task');

  const run = async <K extends 'map' | 'reduce'>(kind: K, input: Tasks[K]['input']) => {
    // A folder for each attempt, so that two attempts at one task never share a file.
    const scratch = isLast ? await makeWorkFolder(settings.output) : local;
    const setting = {
      module,
      scratch,
      budget,
      partitions,
      environment,
      typed,
      params: Buffer.from(settings.params, 'base64'),
      tracing: false,
      adaptive: false,
    };
    const began = performance.now();
    const target = table && isLast ? { ...table, dir: await makeWorkFolder(table.dir) } : undefined;
    const own = { ...input, table: target };
    const reply = await runTask({ kind, setting, input: own, progress });
    progress.fill(0);
    if ('failure' in reply) throw new TaskFailed(reply.failure);
    return { ...reply.output, used: reply.used, ms: performance.now() - began };
  };
  const finish = (
    facts: Pick<Report, 'index' | 'received' | 'inputs' | 'pairs' | 'ms' | 'file'>,
    { counters, used }: Counted & Pick<Report, 'used'>,
    { runs, pairs }: Shuffled,
  ) => {
    if (!isLast)
      runs.forEach((segments, n) =>
        segments.forEach((segment, to) => send(segment, to, rankOf(facts.index, n), write)),
      );
    const onward = { pairs, runs: runs.length, records: recordsIn(runs.flat()) };
    const report: Report = {
      ...facts,
      step,
      worker,
      onward,
      used,
      counters: [...counters],
      output: isLast ? runs.flat() : [],
    };
    write(
      [
        REPORTS,
        rankOf(step, facts.index),
        Buffer.from(JSON.stringify(report)).toString('base64'),
      ].join('\t'),
    );
    rmSync(local, { recursive: true });
    mkdirSync(local);
  };

  mkdirSync(local);
  try {
    if (step === 0) {
      for await (const line of lines) {
        const index = Number(line);
        const mapped = await run('map', context.taskOf(index) as Tasks['map']['input']);
        const { rows: inputs, pairs, ms } = mapped;
        finish({ index, inputs, pairs, ms, received: { records: 0, bytes: 0 } }, mapped, mapped);
      }
    } else {
      for await (const { partition, segments } of receive(lines, join(local, 'received'), write)) {
        const reduced = await run('reduce', { stage: step - 1, partition, pieces: [{ segments }] });
        const { keys: inputs, pairs, ms, file } = reduced;
        const received = { records: recordsIn(segments), bytes: bytesIn(segments) };
        finish({ index: partition, inputs, pairs, ms, file, received }, reduced, reduced.onward);
      }
    }
  } catch (error) {
    if (error instanceof TaskFailed) return error.failure;
    throw error;
  }
  return undefined;
}

/** A segment's first block says how many records and bytes it has. */
function send(
  { path, start, end, records }: Segment,
  partition: number,
  rank: string,
  write: StepContext['write'],
): void {
  if (records === 0) return;
  const file = openSync(path, 'r');
  const block = Buffer.allocUnsafe(Math.min(BLOCK_BYTES, end - start));
  try {
    for (let at = start, n = 0; at < end; at += block.length, n++) {
      const text = block.toString(
        'base64',
        0,
        readSync(file, block, 0, Math.min(block.length, end - at), at),
      );
      write(
        `${partition}\t${rank}.${rankOf(n)}\t${n === 0 ? `${records},${end - start}` : ''} ${text}`,
      );
    }
  } finally {
    closeSync(file);
  }
}

/** Writes each partition's blocks into `path`, and yields it when it is complete. */
async function* receive(lines: AsyncIterable<string>, path: string, passOn: StepContext['write']) {
  let partition = REPORTS;
  let segments = [] as Segment[];
  let size = 0;
  const whole = () => {
    if (bytesIn(segments) !== size)
      throw new Error(`partition ${partition} lost blocks in the shuffle`);
    return { partition, segments };
  };
  for await (const line of lines) {
    const [to, , text = ''] = line.split('\t');
    if (Number(to) === REPORTS) {
      passOn(line);
      continue;
    }
    if (Number(to) !== partition && size > 0) yield whole();
    if (Number(to) !== partition) {
      partition = Number(to);
      segments = [];
      size = 0;
    }
    const [head = '', body = ''] = text.split(' ');
    const [records = 0, length = 0] = head.split(',').map(Number);
    const block = Buffer.from(body, 'base64');
    if (head) segments.push({ path, start: size, end: size + length, records });
    appendFileSync(path, block);
    size += block.length;
  }
  if (size > 0) yield whole();
}
