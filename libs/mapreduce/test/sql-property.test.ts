/** MapReduce equals SQL: random jobs against the same GROUP BY in DuckDB. */
import { withEngine } from '@mw/partitioned-store/duckdb';
import { literal } from '@mw/partitioned-store/duckdb/internal';
import { expect, test } from 'vitest';
import { chooser } from '#testing/random-models';
import { jobWith } from './support.js';

const KEYS = ['s', 'n', 'big', 'd', 'day', 'flag', 'many'];
const MEASURES = [
  () => ['count()', 'count(*)'],
  (c) => [`count((v) => v.${c})`, `count(${c})`],
  (c) => [`distinct((v) => v.${c})`, `count(distinct ${c})`],
  (c) => [`min((v) => v.${c})`, `min(${c})`],
  (c) => [`max((v) => v.${c})`, `max(${c})`],
  (_, c) => [`sum((v) => v.${c})`, `sum(${c})`],
  (_, c) => [`mean((v) => v.${c}, { places: 3 })`, `ratio(sum(${c}), count(${c}), 3)`],
];
const FILTERS = [
  ['true', 'true'],
  ['row.n > 2', 'n > 2'],
  ['row.s !== null', 's is not null'],
];

/** The job's key for 1.50 is 1.5, so zeros at the end of a fraction are dropped on both sides. */
const text = (value) =>
  value === null ? null : String(value).replace(/^(-?\d+)(?:(\.\d*[1-9])0*|\.0+)$/, '$1$2');

test.each(Array.from({ length: Number(process.env.MW_RUNS ?? 24) }, (_, seed) => seed))(
  'job %i',
  async (seed) => {
    const { int, pick } = chooser(seed);
    const keys = Array.from({ length: int(1, 2) }, () => pick(KEYS));
    const measures = Array.from({ length: int(1, 4) }, () =>
      pick(MEASURES)(pick(KEYS), pick(['n', 'big', 'd'])),
    );
    const [test, where] = pick(FILTERS);
    const calls = measures.map(([call]) => call);
    const reduction = pick([
      `aggregate: { ${calls.map((call, n) => `m${n}: ${call}`)} }`,
      `reduce(key, values, emit) {
      const all = [...values];
      emit(key, [${calls}].map((a) => a.finish(all.reduce((s, v) => a.add(s, a.pick ? a.pick(v) : v), a.create()))));
    }`,
    ]);
    const job = jobWith(
      `{ partitions: ${int(1, 9)}, map(row, emit) { if (${test}) emit([${keys.map((key) => `row.${key}`)}], row); }, ${reduction} }`,
    );

    const draw = (salt: number, count: number) =>
      `nullif((hash(range, ${seed}, ${salt}) % ${count})::int, 0)`;
    const expected = await withEngine({}, (engine) =>
      engine.session(async (session) => {
        await session.run(`create table t as select ['～', '😀', 'a', 'A', 'a ', '', '__proto__'][${draw(1, 8)}] as s,
          ${draw(2, 9)} - 3 as n, (${draw(3, 5)} - 2) * 4500000000000000001 // 2 as big, (${draw(4, 40)} - 20) * 0.25 as d,
          date '1969-12-29' + ${draw(5, 6)} as day, ${draw(6, 3)} = 1 as flag, 'k' || ${draw(7, 3000)} as many
        from range(${int(1, 7000)});
        copy t to ${literal(job.path('in/t.parquet'))} (row_group_size 2048, compression ${pick(['snappy', 'zstd'])}, parquet_version ${pick(['v1', 'v2'])})`);
        const order = keys.map((key) => `t.${key} nulls first`);
        const list = [...keys, ...measures.map(([, sql]) => sql)].map(
          (sql, n) => `${sql} as c${n}`,
        );
        return session.rows(
          `select ${list} from t where ${where} group by ${keys} order by ${order}`,
        );
      }),
    );
    const { pairs } = await job.run({
      workers: pick([1, 2, 4]),
      memory: pick(['1GB', '20kB', '200kB']),
      splitSize: pick([undefined, 3000]),
    });
    expect(pairs.map(([key, value]) => [...key, ...Object.values(value)].map(text))).toEqual(
      expected.map((row) => Object.values(row).map(text)),
    );
  },
);
