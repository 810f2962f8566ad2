/** The product warehouse: one more day against a clean build, and a backfill against `--full`. */
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { benchmark, printRatio, race, type Contender } from './harness.js';
import { mw } from './processes.js';
import { backfill, fingerprints, generate, productProject } from './product-project.js';
import { printTableTimes, readTableTimes, type TableTimes } from './table-times.js';

const days = Number(process.env.MW_BENCH_DAYS ?? 365);
const events = Number(process.env.MW_BENCH_EVENTS ?? 20_000);
const moreDays = Number(process.env.MW_BENCH_MORE_DAYS ?? 5);
const ONCE = { rounds: 1, warmUp: false };

await benchmark(async (dir) => {
  productProject(dir, days, events);
  const main = join(dir, 'warehouse');

  /** A build that keeps each run's times by table. */
  const build = (name: string, warehouse: string, ...flags: string[]) => {
    const times: TableTimes[] = [];
    const run: Contender['run'] = () => {
      const finished = mw('build', '-p', dir, '--warehouse', warehouse, '--json', ...flags);
      assert.match(finished.stdout, /"built"/, `${name} had nothing to do`);
      times.push(readTableTimes(warehouse));
      return finished;
    };
    return { name, run, times };
  };

  const clean = build('clean build', main);
  const [whole] = await race(`${days} days of ${events} events`, [clean], ONCE);
  let built = days;
  const daily = {
    ...build('one more day', main),
    prepare: () => generate(join(dir, 'data'), ++built, events),
  };
  const [one] = await race('The next days, with late events and new dumps', [daily], {
    rounds: moreDays,
    warmUp: false,
  });
  printRatio(one, whole, 0.1);
  printTableTimes({ clean: clean.times, 'one more day': daily.times });
  mw('verify', '-p', dir);
  console.log('  Every model equals a clean recomputation.');

  backfill(dir);
  const copy = join(dir, 'warehouse-full');
  cpSync(main, copy, { recursive: true });
  const chosen = build('mw build', main);
  const full = build('mw build --full', copy, '--full');
  printRatio(...(await race('A late event in four of five sessions', [chosen, full], ONCE)), 1.2);
  printTableTimes({ build: chosen.times, '--full': full.times });
  assert.equal(fingerprints(dir, main), fingerprints(dir, copy));
  console.log('  Both builds give the same rows.');
});
