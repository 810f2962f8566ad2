import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  chain,
  count,
  Decimal,
  defineJob,
  distinct,
  max,
  mean,
  min,
  runLocal,
  sum,
  top,
} from '../src/index.js';

const d = (text: string) => Decimal.from(text);

describe('aggregators', () => {
  test('apply to values directly', () => {
    expect(sum([9007199254740992n, 1n, null])).toBe(9007199254740993n);
    expect(String(sum([d('12345678901234567.89'), '0.011', 1]))).toBe('12345678901234568.901');
    expect([sum([]), min([null]), mean([]), count([null, 1])]).toEqual([null, null, null, 2]);
    expect([min([d('10.00'), d('9.00')]), max([2, 10n, d('9.5')]), max(['～', '😀'])]).toEqual([
      d('9.00'),
      10n,
      '😀',
    ]);
    expect([
      mean([1, 2]),
      String(mean([-1, -2], { places: 0 })),
      String(mean([d('0.01'), 0], { places: 2 })),
    ]).toEqual([1.5, '-2', '0.01']);
    expect(distinct([1, 1n, '1', null, [1], [1], 'x'.repeat(300), 'x'.repeat(300)])).toBe(5);
    expect(distinct(Array.from({ length: 300_000 }, (_, n) => `s${n % 70_001}`))).toBe(70_001);
    expect(() => sum([0.5, 1n])).toThrow('cannot mix');
    expect(() => sum(['abc'])).toThrow('"abc" is not a number');
  });

  test('a sum of doubles is the true sum, rounded once', () => {
    const double = fc.tuple(fc.integer(), fc.integer({ min: -60, max: 60 }));
    fc.assert(
      fc.property(fc.array(double, { minLength: 1 }), (parts) => {
        const exact = parts.reduce(
          (total, [n, power]) => total + (BigInt(n) << BigInt(power + 60)),
          0n,
        );
        expect(sum(parts.map(([n, power]) => n * 2 ** power)) + 0).toBe(Number(exact) / 2 ** 60);
      }),
      { seed: 1, numRuns: 2000 },
    );
    expect([sum([Infinity, 0.5, 1]), sum([Infinity, -Infinity])]).toEqual([Infinity, NaN]);
  });

  test('compose, and give one result for any splits and seed', () => {
    const rows = Array.from({ length: 100 }, (_, n) => ({ n, x: n % 3 === 0 ? null : 0.1 * n }));
    const job = defineJob({
      map: (row, emit) => emit('all', row),
      aggregate: {
        rows: count(),
        x: { n: count((row) => row.x), total: sum((row) => row.x) },
        best: top(2, (row) => row.n % 10),
      },
    });
    const results = [1, 2, 3, 4].map(
      (seed) => runLocal(job, rows, { seed, splits: seed * 2 }).pairs,
    );
    expect(results[0]).toMatchObject([
      ['all', { rows: 100, x: { n: 66 }, best: [{ n: 9 }, { n: 19 }] }],
    ]);
    expect(new Set(results.map((pairs) => JSON.stringify(pairs))).size).toBe(1);
  });
});

describe('the in-process runner', () => {
  const rows = [1, 2, 3, 4, 5, 6];
  const outcomes = (job, options) =>
    new Set(options.map((each) => JSON.stringify(runLocal(job, rows, each).pairs))).size;
  const map = (n, emit) => emit('k', n);

  test('exposes a job that depends on order, or on splits', () => {
    const seeds = [1, 2, 3, 4, 5].map((seed) => ({ seed }));
    const list = (key, values, emit) => emit(key, [...values]);
    expect(outcomes({ map, reduce: list }, seeds)).toBeGreaterThan(1);
    expect(outcomes({ map, sortBy: (n) => n, reduce: list }, seeds)).toBe(1);
    expect(outcomes({ map, combine: (a, b) => (a + b) / 2 }, [{ splits: 1 }, { splits: 3 }])).toBe(
      2,
    );
  });

  test('takes pairs that are emitted, returned or yielded, through a chain', () => {
    const parity = defineJob({
      params: { base: 3 },
      *map(n, _, { params, count }) {
        count('rows');
        yield [n % params.base, n];
      },
      reduce: (key, values) => [key, sum(values)],
    });
    const both = defineJob({
      map: ({ key, value }) => [
        [value, key],
        ['total', value],
      ],
      combine: (a, b) => a + b,
    });
    expect(runLocal(chain(parity, both), rows, { params: { base: 2 } })).toEqual({
      pairs: [
        [9, 1],
        [12, 0],
        ['total', 21],
      ],
      counters: { rows: 6 },
    });
  });

  test.each([
    [{ map, reducer: () => {} }, 'Did you mean reduce?'],
    [{ map, combine: (a) => a, aggregate: count() }, 'only one of'],
    [{ map, aggregate: count }, 'must be an aggregator'],
    [{ map: async () => {} }, 'must not be async'],
    [{ map: (n) => ({ n }) }, 'expected a [key, value] pair'],
    [{ map: (n, emit) => emit(n.missing, 1) }, 'at row 1 of split 1'],
    [{ map, partitioner: () => 16 }, 'not from 0 to 15'],
    [{ map, reduce: (key, values) => [key, [...values].length / [...values].length] }, 'only once'],
  ])('refuses bad job %#', (job, message) => expect(() => runLocal(job, rows)).toThrow(message));
});
