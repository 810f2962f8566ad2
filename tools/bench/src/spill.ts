/** A job with no combiner shuffles 2 GB, 80% of it under one key, within a small memory budget. */
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { benchmark, race } from './harness.js';
import { mw } from './processes.js';

const [BLOCKS, LINES, WIDTH] = [200, 100_000, 100];

const JOB = `export default {
  map: ({ line }, emit) => emit(line.slice(0, 6), line),
  reduce(key, values, emit) {
    let size = 0;
    for (const value of values) size += value.length;
    emit(key, size);
  },
};`;

await benchmark(async (dir) => {
  const [job, input, output] = [
    join(dir, 'job.js'),
    join(dir, 'input.txt'),
    join(dir, 'sizes.tsv'),
  ];
  writeFileSync(job, JOB);
  const block = Array.from(
    { length: LINES },
    (_, n) => `${(n % 5 > 0 ? 'hotkey' : String(n).padStart(6, '0')).padEnd(WIDTH, ` ${n}`)}\n`,
  ).join('');
  for (let n = 0; n < BLOCKS; n++) appendFileSync(input, block);

  const run = () => mw('mr', job, '--input', input, '--output', output, '--memory', '256MB');
  const [{ peakMb = NaN }] = await race('2 GB with --memory 256MB', [{ name: 'mw mr', run }], {
    rounds: 1,
    warmUp: false,
  });
  assert.match(
    readFileSync(output, 'utf8'),
    new RegExp(`hotkey\t${BLOCKS * LINES * 0.8 * WIDTH}\n`),
  );
  console.log(`  peak under 768 MB: ${peakMb < 768 ? 'met' : 'MISSED'}`);
});
