import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { partitionOf } from '../src/index.js';
import { jobWith } from './support.js';

/** Lines of `key n`, where `weights` gives each heavy key's share and 40 light keys have the rest. */
function lines(weights: number[], count = 12_000, seed = 8) {
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: count });
  const keyOf = (draw: number) => {
    let left = draw / 10_000;
    const heavy = weights.findIndex((weight) => (left -= weight) < 0);
    return heavy < 0 ? `light${draw % 40}` : `heavy${heavy}`;
  };
  return { 'a.txt': draws.map((draw, n) => `${keyOf(draw)} ${n}`).join('\n') };
}

const MAP = `map: ({ line }, emit) => emit(line.split(' ')[0], Number(line.split(' ')[1]))`;
/** A polynomial hash: joining two is associative, and shows any change of order. */
const HASH = `{
  create: () => [0, 1],
  add: ([h, p], n) => [(h * 31 + n) % 1000003, (p * 31) % 1000003],
  merge: ([h, p], [g, q]) => [(h * q + g) % 1000003, (p * q) % 1000003],
  finish: (state) => state,
}`;
const hashed = `[...values].reduce((${HASH}).add, [0, 1])`;

const JOBS = {
  'a plain reduce': [
    `{ ${MAP}, reduce: (key, values, emit) => emit('all', [key, ${hashed}]) }`,
    false,
  ],
  'a combiner': [`{ ${MAP}, aggregate: { n: count(), different: distinct() } }`, undefined],
  'no reduce': [`{ ${MAP} }`, true],
  'a sorted aggregate': [
    `{ ${MAP}, sortBy: (n) => n % 7, aggregate: ${HASH}, reduce: (key, [hash], emit) => emit(0, [key, hash]) }`,
    true,
  ],
  'merged parts': [
    `{ ${MAP}, reduce: (key, values, emit) => emit('all', ${hashed}), split: { merge: (${HASH}).merge } }`,
    true,
  ],
  'a join into a later stage': [
    `chain({ ${MAP}, sortBy: (n) => n >= 3000, split: { shared: (n) => n < 3000 },
       reduce(key, values, emit) {
         let [lookups, facts] = [0, 0];
         for (const n of values) n < 3000 ? lookups++ : (facts++, emit(n % 3, n + lookups));
         if (facts === 0) emit(3, lookups);
       } },
     { map: ({ key, value }, emit) => emit(key, value), reduce: (key, values, emit) => emit(key, ${hashed}) })`,
    true,
  ],
};

const ratioOf = ({ partitions }) => {
  const records = partitions.map((each) => each.records);
  return (Math.max(...records) * records.length) / records.reduce((a, b) => a + b);
};

test.each(Object.entries(JOBS))('balancing changes no result of %s', async (_, [job, splits]) => {
  const cases = [
    [[0.8], { partitions: 4 }],
    [[0.45, 0.3, 0.15], { partitions: 16, memory: '100KB', splitSize: 30_000 }],
    [[1], { partitions: 7, splitSize: 50_000 }],
  ];
  for (const [weights, options] of cases) {
    const { run } = jobWith(job, lines(weights));
    const plain = await run({ ...options, adaptive: false });
    const adaptive = await run(options);
    expect(adaptive.pairs).toEqual(plain.pairs);
    const [before] = plain.stages;
    const [after] = adaptive.stages;
    expect([after.reduce.keys, after.reduce.pairs, after.shuffle.records]).toEqual([
      before.reduce.keys,
      before.reduce.pairs,
      before.shuffle.records,
    ]);
    if (splits === undefined) continue;
    expect(after.heavyKeys.map(({ key, parts }) => [key, parts > 1])).toEqual(
      weights.map((_, n) => [`heavy${n}`, splits]),
    );
    expect(after.heavyKeys[0].share).toBeCloseTo(weights[0], 1);
    expect(ratioOf(after)).toBeLessThan(splits ? 1.2 : weights[0] * options.partitions * 1.06);
  }
});

test('keys that share a partition by chance are moved apart, unless the job places them itself', async () => {
  const job = (more: string) =>
    `{ ${MAP}, ${more} reduce: (key, values, emit) => emit(key, count(values)) }`;
  const crowded = Array.from({ length: 200 }, (_, n) => `k${n}`).filter(
    (key) => partitionOf(key, 4) === 0,
  );
  const files = {
    'a.txt': Array.from({ length: 8000 }, (_, n) => `${crowded[n % 20]} ${n}`).join('\n'),
  };
  const ratio = async (more: string) =>
    ratioOf((await jobWith(job(more), files).run({ partitions: 4 })).stages[0]);
  expect([await ratio(''), await ratio('partitioner: () => 0,')]).toEqual([
    expect.closeTo(1.1, 0.5),
    4,
  ]);
});

test("a split key's row reaches a table's files once", async () => {
  const { run, path } = jobWith(`{ ${MAP}, sortBy: (n) => n, aggregate: count() }`, lines([1]));
  const { files } = await run({
    table: {
      dir: path('out'),
      columns: [
        { name: 'k', type: 'string' },
        { name: 'n', type: 'long' },
      ],
    },
  });
  expect(files.map((file) => readFileSync(file, 'utf8')).join('')).toBe(
    '{"cells":["heavy0","12000"]}\n',
  );
});

test.each([
  [`split: {}`, '`split` goes with `reduce`'],
  [`reduce() {}, split: { combine() {} }`, 'functions `merge` and `shared`'],
  [
    `reduce: (key, values, emit) => [...values].forEach(() => emit(1, 1)), split: { merge: (a) => a }`,
    'emit the key 1 twice',
  ],
])('%s is refused', (keys, message) =>
  expect(jobWith(`{ ${MAP}, ${keys} }`, lines([], 100)).run()).rejects.toThrow(message),
);
