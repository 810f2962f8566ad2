import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { parquetMetadata } from 'hyparquet';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { folder, realData } from '#testing/files';
import {
  inferSchema,
  parseJson,
  parseSchema,
  shred,
  shredBatches,
  stringifyJson,
} from '../src/index.js';
import { parquetChunks, writeParquet } from '../src/parquet/index.js';
import { cases, DOCUMENT, DOCUMENTS, recordsOf, runs } from './support.js';

const duckdb = await (await DuckDBInstance.create()).connect();

async function fileOf(schema, records, { batchSize = 7, ...options } = {}) {
  const chunks = [];
  for await (const chunk of parquetChunks(
    schema,
    shredBatches(schema, records, { batchSize }),
    options,
  ))
    chunks.push(chunk);
  return Buffer.concat(chunks);
}

const sparse = (value) => {
  if (Array.isArray(value)) return value.map(sparse);
  if (typeof value !== 'object') return value;
  const present = Object.entries(value).filter(
    ([, each]) => each !== null && !(Array.isArray(each) && each.length === 0),
  );
  return Object.fromEntries(present.map(([key, each]) => [key, sparse(each)]));
};

test('DuckDB and our reader get the same records from our files, across row groups and pages', async () => {
  const path = join(folder(), 'a.parquet');
  await fc.assert(
    fc.asyncProperty(
      cases(['a', 'b', 'list', 'element', 'a.b', '__proto__', 'x"y'], 30),
      async ({ paths, records }) => {
        const bytes = await fileOf(parseSchema(paths), records, { pageSize: 16 });
        writeFileSync(path, bytes);
        const texts = (
          await duckdb.runAndReadAll(`select to_json(mw_row) from '${path}' as mw_row`)
        ).getRows();
        const expected = records.map((record) => stringifyJson(record));
        expect(texts.map(([text]) => stringifyJson(sparse(parseJson(text))))).toEqual(expected);
        expect((await recordsOf(bytes)).map((record) => stringifyJson(record))).toEqual(expected);
      },
    ),
    runs(200),
  );
});

test('only the bytes of the selected columns are read', async () => {
  const schema = parseSchema(DOCUMENT);
  const bytes = writeParquet(schema, shred(schema, DOCUMENTS));
  const starts = [];
  const file = {
    byteLength: bytes.length,
    slice: (start, end) => starts.push(start) && bytes.slice(start, end).buffer,
  };
  expect(await recordsOf(file, { select: ['Links.Forward'] })).toEqual([
    { Links: { Forward: [20, 40, 60] } },
    { Links: { Forward: [80] } },
  ]);
  const forward = parquetMetadata(bytes.buffer).row_groups[0].columns[2];
  expect(starts).toEqual([0, Number(forward.file_offset)]);
  expect(await recordsOf(new Blob([bytes]))).toEqual(DOCUMENTS);
  await expect(recordsOf(bytes.subarray(0, 99))).rejects.toThrow('cannot read this as Parquet');
});

test('a value that its column cannot hold is refused with its record', async () => {
  const schema = parseSchema('n');
  const numbers = [{ n: 1 }, { n: -0 }, { n: 1.5 }];
  await expect(fileOf(schema, numbers, { batchSize: 1 })).rejects.toThrow(
    'record 2: n: 0 does not fit',
  );
  expect(await recordsOf(await fileOf(inferSchema(numbers), numbers, { batchSize: 1 }))).toEqual(
    numbers,
  );
  await expect(fileOf(schema, [{ n: 2n ** 63n }])).rejects.toThrow('does not fit');
  await expect(fileOf(schema, [{ n: 2n ** 60n }, { n: 0.5 }])).rejects.toThrow('does not fit');
  await expect(fileOf(schema, [{ n: 1 }, { n: 'a' }])).rejects.toThrow(
    'n: it has values of more than one type',
  );
});

test("DuckDB's lists, maps, decimals and times come out exact, with null apart from empty", async () => {
  const path = join(folder(), 'a.parquet');
  await duckdb.run(`copy (select unnest([null, [], [null], [[1, null], []]]) as l, map {'k': [-0.05::decimal(30, 2)]} as m,
    date '1969-12-31' as day, timestamp '1969-12-31 23:59:59.999999' as t, 18446744073709551615::ubigint as u) to '${path}' (compression zstd)`);
  const rest = {
    m: [{ key: 'k', value: ['-0.05'] }],
    day: '1969-12-31',
    t: '1969-12-31T23:59:59.999999',
    u: 2n ** 64n - 1n,
  };
  expect(await recordsOf(readFileSync(path))).toEqual(
    [null, [], [null], [[1, null], []]].map((l) => ({ l, ...rest })),
  );
});

test.each([
  ['array', ['x'], [{ x: 1 }, { x: 2 }]],
  ['l_tuple', ['x'], [{ x: 1 }, { x: 2 }]],
  [
    'pair',
    ['x', 'y'],
    [
      { x: 1, y: 1 },
      { x: 2, y: 2 },
    ],
  ],
  ['bag', ['x'], [1, 2]],
  ['bare', [], [1, 2]],
])('an older list whose repeated field is %s with %j', async (name, fields, l) => {
  // The levels are those of our own l.r[*], so our pages serve under another footer.
  const leaves = fields.length > 0 ? fields.map((field) => `l.r[*].${field}!`) : ['l.r[*]'];
  const element = (n) =>
    fields.length > 0 ? Object.fromEntries(fields.map((field) => [field, n])) : n;
  const bytes = await fileOf(parseSchema(leaves), [
    { l: { r: [1, 2].map(element) } },
    { l: {} },
    {},
  ]);
  const { row_groups: groups, metadata_length: footer } = parquetMetadata(
    new Uint8Array(bytes).buffer,
  );
  const schema = [
    { name: 'root', num_children: 1 },
    { name: 'l', repetition_type: 'OPTIONAL', converted_type: 'LIST', num_children: 1 },
    {
      name,
      repetition_type: 'REPEATED',
      ...(fields.length > 0 ? { num_children: fields.length } : { type: 'INT64' }),
    },
    ...fields.map((field) => ({ name: field, type: 'INT64', repetition_type: 'REQUIRED' })),
  ];
  groups[0].columns.forEach(
    ({ meta_data: facts }, n) => (facts.path_in_schema = ['l', name, ...fields.slice(n, n + 1)]),
  );
  const writer = new ByteWriter();
  const file = Object.assign(new ParquetWriter({ writer, schema }), {
    row_groups: groups,
    num_rows: 3n,
  });
  writer.appendBytes(bytes.subarray(4, -footer - 8));
  file.finish();
  expect(await recordsOf(writer.getBytes())).toEqual([{ l }, { l: [] }, { l: null }]);
});

test.skipIf(!realData)("other writers' files assemble to pyarrow's records", async () => {
  const dir = join(realData, 'parquet-testing');
  // pyarrow's text has a map's entries as pairs, and a timestamp with a space and no zone.
  const asPyarrow = (_, value) => {
    if (typeof value === 'string') return value.replace(/^(\d{4}-\d\d-\d\d)T(.{8})\.0+Z$/, '$1 $2');
    return value && Object.keys(value).join() === 'key,value' ? [value.key, value.value] : value;
  };
  const names = readdirSync(dir).filter((name) => name.endsWith('.parquet'));
  expect(names).toHaveLength(17);
  for (const name of names) {
    const expected = JSON.parse(
      readFileSync(join(dir, name.replace(/parquet$/, 'pyarrow.json')), 'utf8'),
    );
    expect(
      JSON.parse(stringifyJson(await recordsOf(readFileSync(join(dir, name)))), asPyarrow),
      name,
    ).toEqual(expected);
  }
});
