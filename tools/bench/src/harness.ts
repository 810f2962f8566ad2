/** Times things in turn within one run, so that a noisy machine slows them alike. */
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';

/** What one run reports besides its time. */
export interface Usage {
  readonly peakMb?: number;
}

export interface Contender {
  readonly name: string;
  /** Not timed. */
  readonly prepare?: () => unknown;
  readonly run: () => Usage | Promise<Usage>;
}

export interface Timing extends Usage {
  readonly name: string;
  readonly seconds: number;
}

/** The middle value, or the mean of the two in the middle. */
export const median = (values: readonly number[]) => {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
};

/** Runs the contenders one after another, `rounds` times, and prints each one's median and spread. */
export async function race<const T extends readonly Contender[]>(
  title: string,
  contenders: T,
  { rounds = 5, warmUp = true } = {},
): Promise<{ [K in keyof T]: Timing }> {
  console.log(`\n${title} (median of ${rounds})`);
  const laps = contenders.map((contender) => ({ contender, seconds: [] as number[], peakMb: 0 }));
  for (let round = warmUp ? -1 : 0; round < rounds; round++) {
    for (const lap of laps) {
      await lap.contender.prepare?.();
      const start = performance.now();
      const { peakMb = 0 } = await lap.contender.run();
      if (round >= 0) lap.seconds.push((performance.now() - start) / 1000);
      lap.peakMb = Math.max(lap.peakMb, peakMb);
    }
  }
  const timings = laps.map(({ contender: { name }, seconds, peakMb }) => {
    const spread = `${Math.min(...seconds).toFixed(2)} to ${Math.max(...seconds).toFixed(2)}`;
    const peak = peakMb > 0 ? `, peak ${Math.round(peakMb)} MB` : '';
    console.log(
      `  ${name.padEnd(36)} ${median(seconds).toFixed(2).padStart(7)} s  (${spread})${peak}`,
    );
    return { name, seconds: median(seconds), peakMb };
  });
  return timings as { [K in keyof T]: Timing };
}

/** Prints the ratio of two medians, and whether it is within `limit`. */
export function printRatio(a: Timing, b: Timing, limit?: number): void {
  const ratio = a.seconds / b.seconds;
  const verdict =
    limit === undefined ? '' : `  (target ${limit}: ${ratio <= limit ? 'met' : 'MISSED'})`;
  console.log(`  ${a.name} / ${b.name} = ${ratio.toFixed(ratio < 0.5 ? 3 : 2)}${verdict}`);
}

/** Runs a benchmark in a folder of its own, and removes that afterwards. */
export async function benchmark(work: (dir: string) => Promise<void>): Promise<void> {
  console.log(
    `Node ${process.version}, ${process.platform} ${process.arch}, ${cpus().length} cores`,
  );
  const dir = mkdtempSync(join(tmpdir(), 'mw-bench-'));
  try {
    await work(dir);
  } finally {
    remove(dir);
  }
}

export function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

export function realData(path: string): string {
  const dir = process.env.MW_REAL_DATA;
  if (!dir) throw new Error('This benchmark reads real data. Set MW_REAL_DATA to its folder.');
  return join(dir, path);
}
