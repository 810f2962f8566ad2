/**
 * The program that a Spark task starts with `TRANSFORM`: `executor.js <step> <argument>`. It writes
 * its results to file descriptor 3, so that whatever a job prints goes to the executor's log.
 */
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { taskMemory } from './cluster/memory.js';
import {
  builtFile,
  FAILURE_FILE,
  fromLine,
  SPEC_FILE,
  thisExecutor,
  toLine,
  VERSION,
} from './protocol.js';
import type { ProbeResult, JobSpec, TaskReply } from './protocol.js';

const [step = '', argument = ''] = process.argv.slice(2);
const answer = (line: string) => writeFileSync(3, `${line}\n`);
// Create the iterator now, or lines that arrive while modules load would be lost.
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function probe(marks: readonly string[]): Promise<ProbeResult> {
  const result = { executor: thisExecutor(), node: process.versions.node, version: VERSION };
  for (const mark of marks) {
    try {
      readFileSync(mark);
      writeFileSync(`${mark}.${process.pid}`, '');
    } catch (error) {
      return {
        ...result,
        unshared: {
          folder: dirname(dirname(mark)),
          why: (error as NodeJS.ErrnoException).code ?? '',
        },
      };
    }
  }
  return import('@mw/partitioned-store/duckdb').then(
    () => result,
    (error: unknown) => ({ ...result, broken: (error as Error).message }),
  );
}

async function runBuildTask(
  spec: Extract<JobSpec, { engine: object }>,
  task: unknown,
  scratch: string,
) {
  const [{ MwError }, { placed }, { withEngine }] = await Promise.all([
    import('@mw/partitioned-store'),
    import('@mw/partitioned-store/internal'),
    import('@mw/partitioned-store/duckdb'),
  ]);
  const isModel = spec.kind === 'model';
  try {
    const result = await withEngine(
      { ...spec.engine, memory: spec.engine.memory ?? taskMemory(spec.engine.threads), scratch },
      (engine) =>
        engine.session<unknown>(async (session) =>
          isModel
            ? (await import('@mw/sql-warehouse/internal')).runTask(session, task as never)
            : (await import('@mw/etl/internal')).runLoadTask(
                session,
                engine.scratch,
                task as never,
              ),
        ),
    );
    return { result };
  } catch (error) {
    const { code, problem, place, hint } = error instanceof MwError ? error : placed(error, {});
    return {
      error: {
        code,
        problem,
        place,
        hint,
        facts: (error as { facts?: Record<string, string> }).facts,
      },
    };
  }
}

async function work(folder: string): Promise<void> {
  const read = (name: string): unknown => JSON.parse(readFileSync(join(folder, name), 'utf8'));
  const spec = read(SPEC_FILE) as JobSpec;
  if (spec.version !== VERSION)
    throw new Error(`${thisExecutor()} has mw ${VERSION}, and the driver ${spec.version}`);
  if (existsSync(join(folder, FAILURE_FILE))) process.exit(1);
  (await import('@mw/partitioned-store/internal')).writeFor(spec.writer);
  const scratch = await mkdtemp(resolve('mw-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  const progress = new Int32Array(new SharedArrayBuffer(64));
  const timeoutMs = spec.kind === 'job' ? spec.timeoutMs : Infinity;
  new Worker(builtFile('watchdog'), {
    workerData: { folder, scratch, progress, timeoutMs },
  }).unref();

  if (spec.kind !== 'job') {
    for await (const line of lines) {
      const outcome = await runBuildTask(spec, read(`${line}.json`), scratch);
      answer(
        toLine({ index: Number(line), executor: thisExecutor(), ...outcome } satisfies TaskReply),
      );
    }
    return;
  }
  const { runRemoteStep } = await import('@mw/mapreduce/internal');
  // Spark's local mode has no executor to fetch an artifact, so there the job is read from the folder.
  const module = pathToFileURL(
    [spec.artifact, join(folder, 'job.mjs')].find((path) => existsSync(path)) ?? '',
  ).href;
  let finished = false;
  const fail = (failure: object) =>
    writeFileSync(join(folder, FAILURE_FILE), JSON.stringify(failure));
  process.on(
    'exit',
    () =>
      finished ||
      fail({
        phase: Number(step) === 0 ? 'map' : 'reduce',
        problem: 'the job called process.exit',
      }),
  );
  const failure = await runRemoteStep(Number(step), spec.job, {
    module,
    scratch,
    progress,
    lines,
    write: answer,
    worker: thisExecutor(),
    taskOf: (n) => read(`${n}.json`),
  }).finally(() => (finished = true));
  if (!failure) return;
  fail(failure);
  process.exit(1);
}

if (step === 'probe') answer(toLine(await probe(fromLine(argument) as string[])));
else await work(fromLine(argument) as string);
// A job may have left a timer running.
process.exit();
