import { expect, test } from 'vitest';
import { folder } from '#testing/files';
import { mw } from '#testing/command';

test('mw skew prints the comparison and the rows of each partition', () => {
  const { stdout } = mw(
    folder(),
    'skew',
    '--rows',
    '5000',
    '--modes',
    'uniform,skewed',
    '--repeats',
    '2',
  );
  expect(stdout).toMatch(/mw: skewed( +[\d,]+){4}\n[^]*slowdown_ratio = \d\.\d\d/);
  expect(mw(folder(), 'skew', '--modes', 'salted').status).toBe(2);
});

test("a table's hot key is profiled, and a job says that it could not split it", () => {
  const dir = folder({
    'mw.yaml': '{}',
    'models/core/t.sql': `select if(range % 10 < 9, 'hot', range::text) as k from range(5000)`,
    'job.ts':
      'export default { map: (row) => [row.k, 1], reduce: (key, values) => [key, [...values].length] }',
  });
  mw(dir, 'build');
  expect(mw(dir, 'skew', '--table', 'core.t', '--key', 'k').stdout).toMatch(
    /hot +│ 4,500 │ 90.0% │ heavy[^]*salt buckets: 4/,
  );
  expect(mw(dir, 'mr', 'job.ts', '-i', 'core.t', '-o', 'out.tsv').stderr).toMatch(
    "the key 'hot' has 4,500 records (90.0%), and could not be split",
  );
});
