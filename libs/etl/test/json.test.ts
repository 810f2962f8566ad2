import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { inferSource, loadRecords } from '../src/index.js';
import { sourceWith } from './support.js';

async function loaded(declaration, content, name = 'a.json') {
  const source = sourceWith(declaration, { [name]: content });
  await source.load();
  return source;
}

const ab = { columns: { a: 'integer', user_id: 'text' } };

describe('JSON as people save it', () => {
  const lines = '{"a": 1, "user_id": "é"}\n{"a": 2, "user_id": null}\n';
  test.each(
    Object.entries({
      lines,
      'CRLF, blank lines and a mark': `\ufeff\r\n${lines.replaceAll('\n', '\r\n\r\n')}`,
      gzip: gzipSync(lines),
      'UTF-16': Buffer.from(`\ufeff${lines}`, 'utf16le'),
      'an array': '[{"a":1,"user_id":"\\u00e9"},{"a":2}]',
      'a pretty array': JSON.stringify(
        [
          { a: 1, user_id: 'é' },
          { a: 2, user_id: '' },
        ],
        null,
        2,
      ),
      'pretty objects in a row': '{\n "a": 1,\n "user_id": "é"\n}\n{\n "a": 2\n}',
      'other spellings': '{"userId": "é", "A": "1"}\n{"a": 2.0, "user_id": null}',
    }),
  )('%s', async (_, content) =>
    expect(await (await loaded(ab, content)).query()).toEqual([
      ['1', 'é'],
      ['2', null],
    ]),
  );

  test('thousands of tiny files make one data file', async () => {
    const source = sourceWith(
      ab,
      Object.fromEntries(
        Array.from({ length: 2000 }, (_, n) => [
          `${n % 9}/${n}.json`,
          n % 2 ? `{"a":${n}}` : `{"a":${n},"x":1}`,
        ]),
      ),
    );
    expect((await source.load()).table.files).toHaveLength(1);
    expect(
      await source.query(
        `select count(*), count(x), count(*) filter (_file like '%/' || a || '.json' and _row = 1) from t`,
      ),
    ).toEqual([['2000', '1000', '2000']]);
  });
});

describe.each([
  ['a small file', ''],
  ['the end of a large one', '{"t": "x", "d": 1.5, "n": 1}\n'.repeat(5000)],
])('in %s', (_, before) => {
  const columns = { t: 'text', d: 'decimal(38,20)', n: 'integer' };
  const skipped = before.split('\n').length - 1;

  test.each([
    ['{"t": 4.60}', 't', '4.60'],
    ['{"t": 311}', 't', '311'],
    ['{"t": " a\\"\\\\b "}', 't', ' a"\\b '],
    ['{"d": 12345678901234567.89}', 'd', '12345678901234567.89000000000000000000'],
    ['{"d": 0.10000000000000000001}', 'd', '0.10000000000000000001'],
    ['{"n": 9007199254740993}', 'n', '9007199254740993'],
    ['{"n": 1540919166796.0}', 'n', '1540919166796'],
    ['{"n": "", "t": "x"}', 'n', null],
    ['{"N": 7}', 'n', '7'],
    ['{"t": "outer", "n": 1, "t": "inner"}', 't', 'inner'],
    ['{"n": [], "n": 2}', 'n', '2'],
    ['{"n": 1, "n": null}', 'n', null],
    ['{"n": {"$numberLong": "9007199254740993"}}', 'n', '9007199254740993'],
    ['{"d": {"$numberDecimal": "1.5E-19"}}', 'd', '0.00000000000000000015'],
    ['{"t": {"$oid": "0123456789abcdef01234567"}}', 't', '0123456789abcdef01234567'],
    ['{"n": 1, "newKey": {"k": 1.10}}', 'new_key', '{"k": 1.10}'],
  ])('%s is exact', async (line, column, value) => {
    const source = await loaded({ columns }, `${before}${line}\n`);
    expect(await source.query(`select ${column} from t where _row > ${skipped}`)).toEqual([
      [value],
    ]);
  });

  test.each([
    ['{"n": 1', null, 'not JSON'],
    ['[1]', null, 'must be a JSON object'],
    ['{"n": 1.5}', 'n', 'does not fit integer'],
    ['{"n": 1.00000000000000000001}', 'n', 'does not fit integer'],
    ['{"n": true}', 'n', 'is not an integer'],
    ['{"t": ["x"]}', 't', 'is a list or object'],
    ['{"n": {"$numberLong": "1", "unit": "kg"}}', 'n', 'is a list or object'],
    ['{"n": {"$numberDouble": "Infinity"}}', 'n', 'is not an integer'],
  ])('%s is a reject', async (line, column, reason) => {
    const source = await loaded(
      { columns, max_rejects: 1 },
      `${before}{"n": 0}\n\n${line}\n{"n": 0}\n`,
    );
    expect(await source.query('select line, column_name, reason, raw from rejects')).toEqual([
      [String(skipped + 3), column, expect.stringContaining(reason), line],
    ]);
    expect(await source.query('select count(*) from t')).toEqual([[String(skipped + 2)]]);
  });
});

test('the last of a repeated key counts, in every line of a large log and at any depth', async () => {
  const log = '{"job": "outer", "job": "inner"}\n'.repeat(5000);
  const flat = await loaded({ columns: { job: 'text' } }, log);
  expect(await flat.query('select job, count(*) from t group by 1')).toEqual([['inner', '5000']]);

  const columns = { req: 'struct(id integer)', id: { type: 'integer', path: 'req.id' } };
  const nested = await loaded({ columns }, '{"req": {"id": 1, "id": 2}}');
  expect(await nested.query()).toEqual([[{ id: 2n }, '2']]);
});

describe('nesting', () => {
  const order =
    '{"id": "0870", "user": {"full name": "A", "tags": ["x", null]}, "lines": [{"qty": 2, "price": 12345678901234567.89, "on": "2026-03-01"}], "any": 1}';
  const expected = [
    '0870',
    { 'full name': 'A', tags: ['x', null] },
    [{ qty: 2n, price: '12345678901234567.89', on: '2026-03-01' }],
  ];

  test('is inferred as lists and structs, and mixed shapes as json', async () => {
    const source = sourceWith(
      {},
      { 'a.jsonl': `${order}\n{"id": "12", "lines": [], "any": {"k": "v"}}` },
    );
    const { source: declared } = await inferSource({ files: 'data' }, { root: source.root });
    expect(declared.columns).toEqual({
      id: 'text',
      user: 'struct("full name" text, tags text[])',
      lines: 'struct(qty integer, price decimal(38,2), on date)[]',
      any: 'json',
    });
    await source.load(declared);
    expect(await source.query()).toEqual([
      [...expected, '1'],
      ['12', null, [], '{"k": "v"}'],
    ]);
  });

  test('can be reached by a path, or read from a CSV cell', async () => {
    const columns = {
      tag: { type: 'text', path: '$.user.tags[0]' },
      qty: { type: 'integer', path: 'lines.0.qty' },
      id: { type: 'text', path: 'user."full name"' },
    };
    expect(
      await (await loaded({ columns }, order)).query('select tag, qty, id, id_2 from t'),
    ).toEqual([['x', '2', 'A', '0870']]);
    expect(
      await (await loaded({ columns: { n: 'integer[]' } }, 'n\n"[1, 2]"\n', 'a.csv')).query(),
    ).toEqual([[[1n, 2n]]]);
  });

  test.each([
    ['{"s": {"n": [1.5]}}', 'a value in it does not fit'],
    ['{"s": {"n": 1}}', '1 is not a list'],
    [
      `{"s": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`,
      'a.json:1: over the limit of 32 levels',
    ],
    [
      `{"s": null, ${Array.from({ length: 2001 }, (_, n) => `"k${n}": 1`)}}`,
      'limit of 2,000 columns',
    ],
    ['[{"s": null},\n{"s": null}', 'the file is cut short'],
    ['{"other": 1}', 'no key matches a declared column'],
  ])('bad input %#', (content, message) =>
    expect(loaded({ columns: { s: 'struct(n integer[])' } }, content)).rejects.toThrow(message),
  );
});

test('records from a program load once under a name, with exact values', async () => {
  const source = sourceWith({});
  const columns = { id: 'integer', at: 'timestamp', tags: 'text[]' };
  const load = (records, name) =>
    loadRecords({ ...source.options(), source: { columns }, records, name });
  const batch = [{ id: 9007199254740993n, at: new Date(5), tags: new Set(['a']) }];
  await load(Readable.from(batch), 'first');
  await load(batch, 'first');
  await load(batch, 'second');
  await load(Readable.from([Buffer.from('id\n'), Buffer.from('7\n')]), 'bytes');
  await expect(load([{ id: 1 }, { id: 1.5 }], 'bad')).rejects.toThrow('bad:2: column id');
  async function* failing() {
    yield { id: 1 };
    throw new Error('upstream');
  }
  await expect(load(failing(), 'cut')).rejects.toThrow('upstream');
  const row = ['9007199254740993', '1970-01-01T00:00:00.005Z', ['a']];
  expect(await source.query('select * exclude (_row) from t order by _file')).toEqual([
    ['7', null, null, 'bytes'],
    [...row, 'first'],
    [...row, 'second'],
  ]);
});
