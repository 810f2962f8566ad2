/** Where builds spend their time, from the timeline that each leaves in its warehouse. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from './harness.js';

/** The milliseconds that one build spent on each table. */
export type TableTimes = ReadonlyMap<string, number>;

/** The times of the last build that had work. */
export function readTableTimes(warehouse: string): TableTimes {
  const { steps } = JSON.parse(readFileSync(join(warehouse, '_last_build.json'), 'utf8')) as {
    steps: { table: string; ms: number }[];
  };
  return new Map(steps.map(({ table, ms }) => [table, ms]));
}

/** Prints a column of medians for each kind of build. Tables are built side by side, so times overlap. */
export function printTableTimes(builds: Readonly<Record<string, readonly TableTimes[]>>): void {
  const kinds = Object.values(builds);
  const line = (name: string, cells: readonly string[]) =>
    console.log(`  ${name.padEnd(28)}${cells.map((cell) => cell.padStart(14)).join('')}`);
  line('seconds by table', Object.keys(builds));
  for (const table of new Set(kinds.flat().flatMap((times) => [...times.keys()]))) {
    const medians = kinds.map((runs) => median(runs.map((times) => times.get(table) ?? 0)));
    line(
      table,
      medians.map((ms) => (ms / 1000).toFixed(2)),
    );
  }
}
