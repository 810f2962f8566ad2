import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { folder, realData } from '#testing/files';
import { field, foreignTable, metaData, protocol } from '#testing/foreign-delta';
import { jobWith, plain } from './support.js';

/** The rows that a job is given, in the order of their `id`. */
async function rowsSeen(input: string, options = {}) {
  const { run } = jobWith('{ map: (row, emit) => emit(row.id, row) }');
  const { pairs } = await run({ input, workers: 1, ...options });
  return plain(pairs).flatMap(([, rows]) => rows);
}

test("a job gets a table's values under the schema's names and types", async () => {
  const { dir, file, commit } = foreignTable();
  const tags = { type: 'map', keyType: 'string', valueType: 'integer' };
  const stored = [
    field('id', 'integer'),
    field('v', 'long'),
    field('tags', tags),
    field('no', 'void'),
  ];
  const keys = { local: 'timestamp_ntz', at: 'timestamp', price: 'decimal(5,2)' };
  const partitionValues = { local: '2021-11-18 02:30:00', at: '2021-11-18 02:30:00', price: '1.5' };
  const fields = [...stored, ...Object.entries(keys).map(([name, type]) => field(name, type))];
  commit(protocol('timestampNtz'), metaData(fields, Object.keys(keys)), {
    add: await file(`select 1 as id, 2 as "V", map {'a': 3} as tags`, { partitionValues }),
  });
  expect(await rowsSeen(dir)).toEqual([
    {
      id: 1,
      v: '2n',
      tags: { a: 3 },
      no: null,
      local: '2021-11-18T02:30:00.000000',
      at: '2021-11-18T02:30:00.000000Z',
      price: '1.50',
    },
  ]);
});

test('a job skips deleted rows and finds mapped columns, also in a file that is split', async () => {
  const { dir, file, commit, vector } = foreignTable();
  const add = await file('select range::integer as "col-1" from range(9000)', {
    options: 'row_group_size 2048',
  });
  const kept = [0, 2048, 5000, 8999];
  const deleted = Array.from({ length: 9000 }, (_, n) => n).filter((n) => !kept.includes(n));
  commit(
    protocol('columnMapping', 'deletionVectors'),
    metaData([field('id', 'integer', 1)], [], 'name'),
    {
      add: { ...add, deletionVector: vector(deleted) },
    },
  );
  expect(await rowsSeen(dir, { splitSize: 8000 })).toEqual(kept.map((id) => ({ id })));
});

test('a job reads LZ4 Parquet with a column that is all NULL', async () => {
  // As pyarrow writes it: with an empty dictionary. Each page here is short, and one run of literals.
  const bytes = parquetWriteBuffer({
    columnData: [
      { name: 'id', type: 'INT32', data: [1] },
      { name: 'note', type: 'STRING', data: [null], encoding: 'RLE_DICTIONARY' },
    ],
    codec: 'LZ4_RAW',
    compressors: { LZ4_RAW: (page) => Uint8Array.of(page.length << 4, ...page) },
  });
  const dir = folder({ 'a.parquet': new Uint8Array(bytes) });
  expect(await rowsSeen(dir)).toEqual([{ id: 1, note: null }]);
});

test.skipIf(!realData)("a job reads Spark's partitions of timestamps with no zone", async () => {
  const rows = await rowsSeen(join(realData, 'delta-spark', 'data-reader-timestamp_ntz'));
  expect(new Set(rows.map((row) => row.tsNtzPartition))).toEqual(
    new Set(['2021-11-18T02:30:00.123456', '2013-07-05T17:01:00.123456', null]),
  );
});
