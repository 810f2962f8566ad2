import { expect, test } from 'vitest';
import { setUp } from './support.js';

const AWKWARD = 'a\tb\nc\r\\N \\\\n "q", é😀';

/** A column's type, a value in the database's SQL, the type that mw gives it, and that value in DuckDB's. */
const POSTGRES = [
  ['int8', `-9223372036854775808`, 'integer', `-9223372036854775808`],
  ['numeric(38,10)', `1234567890123456789012345678.0123456789`, 'decimal(38,10)'],
  ['numeric', `0.00000000000000000001`, 'decimal(38,20)'],
  ['numeric(50,0)', `'1${'0'.repeat(45)}'`, 'text'],
  ['float8', `0.1::float8 + 0.2::float8`, 'double'],
  ['float8', `'NaN'`, 'double'],
  ['float4', `'-Infinity'`, 'double'],
  ['bool', `false`, 'boolean'],
  ['text', `''`, 'text'],
  ['text', `'\\N'`, 'text'],
  ['text', `'${AWKWARD}' || chr(8) || chr(11) || chr(12)`, 'text'],
  ['text', `repeat('0123456789', 500000)`, 'text'],
  ['bytea', `'\\x00ff5c0a'`, 'bytes', `unhex('00ff5c0a')`],
  ['bytea', `''`, 'bytes', `''::blob`],
  ['date', `'0001-01-01'`, 'date'],
  ['timestamp', `'2026-03-01 10:00:00.000001'`, 'timestamp', `'2026-03-01 10:00:00.000001+01'`],
  ['timestamptz', `'1883-11-18 23:59:59.999999-03:30'`, 'timestamp'],
  ['time', `'23:59:59.999999'`, 'text'],
  ['interval', `'1 mon 2 days 0.000003 sec'`, 'text', `'P1M2DT0.000003S'`],
  ['uuid', `'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'`, 'text'],
  ['jsonb', `'{"n": 12345678901234567890.10, "s": "\\n"}'`, 'json'],
  ['mood', `'so so'`, 'text'],
  ['price', `12.5`, 'decimal(9,2)'],
  ['int8[]', `array[9007199254740993, null]`, 'integer[]'],
  ['int4[]', `'{}'`, 'integer[]', `[]`],
  ['text[]', `array['', 'NULL', null, '{a}', '${AWKWARD}']`, 'text[]'],
  ['mood[]', `'{"so so",fine}'`, 'text[]', `['so so', 'fine']`],
  ['price[]', `'{1.5}'`, 'decimal(9,2)[]', `[1.50]`],
  ['timestamptz[]', `'{"2026-01-01 00:00:00.5Z"}'`, 'timestamp[]', `[to_timestamp(1767225600.5)]`],
  ['int4[]', `'{{1},{2}}'`, 'text'],
];

const MYSQL = [
  ['bigint', `-9223372036854775808`, 'integer'],
  ['bigint unsigned', `18446744073709551615`, 'decimal(20,0)'],
  ['int(5) zerofill', `42`, 'integer'],
  ['decimal(38,10)', `1234567890123456789012345678.0123456789`, 'decimal(38,10)'],
  ['double', `0.1e0 + 0.2e0`, 'double'],
  ['float', `16777216`, 'double'],
  ['boolean', `true`, 'boolean'],
  ['tinyint(1)', `2`, 'integer'],
  ['bit(10)', `513`, 'integer'],
  ['year', `2026`, 'integer'],
  ['text', `''`, 'text'],
  ['text', `concat('${AWKWARD}', char(0))`, 'text', `'${AWKWARD}' || chr(0)`],
  ['varchar(9) character set latin1', `'é€'`, 'text'],
  ['blob', `unhex('00ff5c0a')`, 'bytes'],
  ['date', `'9999-12-31'`, 'date'],
  ['datetime(6)', `'2026-03-01 10:00:00.000001'`, 'timestamp', `'2026-03-01 10:00:00.000001+01'`],
  [
    'timestamp(6) null',
    `'2026-03-01 05:45:00.999999'`,
    'timestamp',
    `'2026-03-01 00:00:00.999999Z'`,
  ],
  ['time(6)', `'-838:59:58.000001'`, 'text'],
  ['json', `'{"n": 12345678901234567890.10}'`, 'text'],
  ['uuid', `'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'`, 'text'],
  [`enum('so so', 'fine')`, `'so so'`, 'text'],
];

const POSTGRES_TYPES = `create type mood as enum ('so so', 'fine'); create domain price as numeric(9,2);`;

test.each([
  { kind: 'postgres', sync: 'snapshot', cases: POSTGRES, before: POSTGRES_TYPES },
  { kind: 'postgres', sync: 'replication', cases: POSTGRES, before: POSTGRES_TYPES },
  {
    kind: 'mysql',
    sync: 'snapshot',
    cases: MYSQL,
    before: `set sql_mode = 'NO_BACKSLASH_ESCAPES';`,
  },
])('every type arrives exact from $kind, by $sync', async ({ kind, sync, cases, before }) => {
  const columns = cases.map(([type], n) => `c${n} ${type}`);
  const app = await setUp(kind, `${before} create table t (id int primary key, ${columns.join()})`);
  const insert = (id) => app.sql(`insert into t values (${id}, ${cases.map((each) => each[1])})`);
  if (kind === 'postgres') await app.sql('create publication mw for table t');
  await insert(1);
  app.declare({}, { timezone: 'Europe/Warsaw' });
  const added = await app.add('t', 'app.t', { sync });
  expect(added.columns.slice(1).map(({ type }) => type)).toEqual(cases.map((each) => each[2]));
  await app.build();
  await insert(2);
  await app.sql('insert into t (id) values (3)');
  expect(await app.build()).not.toContain('new snapshot');

  const wrong = cases.map(([type, given, , expected = given], n) => {
    const value = `cast_to_type(${expected}, c${n})`;
    return `if(c${n} is distinct from if(id < 3, ${value}, null), 'c${n} ' || $$${type}$$, null)`;
  });
  const found = await app.rows(
    `select id, concat_ws(', ', ${wrong.join()}) from app.t order by id`,
  );
  expect(found).toEqual([1, 2, 3].map((id) => [String(id), '']));
});

test.each([
  ['postgres', 'numeric', 'decimal(9,2)', `1.5`, [`1.005`, `'NaN'`, `1e7`]],
  ['postgres', 'numeric', 'integer', `2.00`, [`1.5`, `9223372036854775808`]],
  ['postgres', 'int8', 'double', `9007199254740992`, [`9007199254740993`]],
  ['postgres', 'date', 'date', `'2026-01-01'`, [`'infinity'`, `'0044-03-15 BC'`]],
  ['postgres', 'timestamptz', 'timestamp', `now()`, [`'-infinity'`, `'0044-03-15 BC'`]],
  ['postgres', 'int4[]', 'integer[]', `'{1}'`, [`'{{1},{2}}'`, `'[0:0]={1}'`]],
  ['postgres', 'date[]', 'date[]', `'{NULL}'`, [`'{infinity}'`]],
  ['mysql', 'datetime', 'timestamp', `now()`, [`'0000-00-00 00:00:00'`, `'2026-00-01'`]],
  ['mysql', 'bigint unsigned', 'integer', `1`, [`18446744073709551615`]],
  ['mysql', 'blob', 'text', `'fine'`, [`unhex('ff')`]],
])('%s: a %s that is no %s is a reject', async (kind, native, type, good, bad) => {
  const values = [good, ...bad].map((value, id) => `(${id}, ${value})`);
  const app = await setUp(
    kind,
    `create table t (id int primary key, v ${native}); insert into t values ${values.join()}`,
  );
  const source = { from: 't', columns: { id: 'integer', v: type } };
  app.declare({ 'app.t': source });
  const error = await app.failure();
  expect(error.code).toBe('TOO_MANY_REJECTS');
  expect(error.message).toContain('id=1: column v');

  app.declare({ 'app.t': { ...source, max_rejects: bad.length } });
  await app.build();
  expect(await app.rows('select id from app.t')).toEqual([['0']]);
  expect(await app.rows('select column_name from app.t_rejects')).toEqual(bad.map(() => ['v']));
});
