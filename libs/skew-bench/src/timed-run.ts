/** One timed run: read, shuffle, aggregate and write. */
import { rm } from 'node:fs/promises';
import { MwError, scan, stageRows } from '@mw/partitioned-store';
import { OUTPUTS, type Outcome, type SkewEngine, type Trial } from './engines/engine.js';

export interface TimedRun extends Omit<Outcome, 'rows'> {
  readonly start: Date;
  readonly seconds: number;
  readonly peakBytes: number;
  /** The rows as they were written, as sorted text. */
  readonly written: readonly string[];
}

export async function timeRun(engine: SkewEngine, trial: Trial, dir: string): Promise<TimedRun> {
  await rm(dir, { recursive: true, force: true });
  let peakBytes = 0;
  const sampleMemory = () => (peakBytes = Math.max(peakBytes, process.memoryUsage.rss()));
  const timer = setInterval(sampleMemory, 20);
  const start = new Date();
  const began = performance.now();
  try {
    const { rows, ...facts } = await engine.run(trial);
    const files = await stageRows({ dir, columns: OUTPUTS[trial.workload], partitionBy: [] }, rows);
    const seconds = (performance.now() - began) / 1000;
    const written = [];
    for await (const row of scan(files)) written.push(Object.values(row).map(String).join(', '));
    return { ...facts, start, seconds, peakBytes: sampleMemory(), written: written.sort() };
  } finally {
    clearInterval(timer);
  }
}

export function checkAnswer(
  what: string,
  found: readonly string[],
  expected: readonly string[],
): void {
  const at = (found.length > expected.length ? found : expected).findIndex(
    (_, n) => found[n] !== expected[n],
  );
  if (at < 0) return;
  const [gave, has] = [found, expected].map((rows) => rows[at] ?? 'no more rows');
  throw new MwError(
    'WRONG_RESULT',
    `${what} differs from DuckDB: it has ${gave ?? ''} where DuckDB has ${has ?? ''}`,
  );
}
