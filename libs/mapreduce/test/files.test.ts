import { expect, test, vi } from 'vitest';
import { readLimits } from '../src/run/limits.js';
import { jobWith } from './support.js';

test("writers' side files are left out of a folder and of a glob", async () => {
  const job = jobWith('{ map: ({ line }) => [line, 1] }', {
    'a.txt': 'a',
    '_orders.txt': 'b',
    '_day=1/c.txt': 'c',
    '_temporary/0/d.txt': 'no',
    '.spark-staging-1/e.txt': 'no',
    _metadata: 'no',
    _committed_1: 'no',
    'Thumbs.db': 'no',
  });
  for (const input of ['in', 'in/**']) {
    const { pairs } = await job.run({ input: job.path(input) });
    expect(pairs.map(([line]) => line)).toEqual(['a', 'b', 'c']);
  }
  const named = await job.run({ input: job.path('in/_temporary/*/*.txt') });
  expect(named.pairs).toEqual([['no', 1]]);
});

test.each(['dt=1', '_data/dt=1'])(
  "a table's files in %s are not read without its log",
  async (folder) => {
    const job = jobWith('{ map: (row) => [0, row] }', {
      't/_delta_log/00000000000000000000.json': '',
      [`t/${folder}/a.parquet`]: '',
    });
    for (const input of ['in', 'in/t/**/*.parquet', 'in/t/*.parquet'])
      await expect(job.run({ input: job.path(input) })).rejects.toThrow(
        "Name the table's own folder",
      );
  },
);

test.each([
  [
    '',
    [
      { dt: null, n: '2' },
      { dt: 'a/b', n: '1' },
    ],
  ],
  [`columns: ['dt']`, [{ dt: null }, { dt: 'a/b' }]],
])('key=value folders give columns, with { %s }', async (keys, rows) => {
  const job = jobWith(`{ map: (row) => [0, row], ${keys} }`, {
    'dt=a%2Fb/1.csv': 'n\n1\n',
    'dt=__HIVE_DEFAULT_PARTITION__/1.csv': 'n\n2\n',
  });
  expect((await job.run()).pairs.map(([, row]) => row)).toEqual(rows);
});

test('cells that are numbers compare by their size', async () => {
  const job = jobWith(
    `{ map: (row) => [row.k, row.n], aggregate: { min: min(), max: max(), top: top(2) } }`,
    {
      '1.csv': 'k,n\na,9\na,100\na,\nb,-1\nb,-2.5\nc,9007199254740993\nd,pear\n',
      '2.csv': 'k,n\na,10\nb,-10\nc,+9007199254740992\nd,apple\n',
    },
  );
  expect((await job.run({ splitSize: 16 })).pairs).toEqual([
    ['a', { min: '9', max: '100', top: ['100', '10'] }],
    ['b', { min: '-10', max: '-1', top: ['-1', '-2.5'] }],
    [
      'c',
      {
        min: '+9007199254740992',
        max: '9007199254740993',
        top: ['9007199254740993', '+9007199254740992'],
      },
    ],
    ['d', { min: 'apple', max: 'pear', top: ['pear', 'apple'] }],
  ]);
});

test("the default memory and workers follow a container's limit", () => {
  const limit = vi.spyOn(process, 'constrainedMemory').mockReturnValue(200e6);
  expect(readLimits({})).toMatchObject({ workers: 1, budget: 50e6 });
  limit.mockRestore();
});
