import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { int96Parquet, writeParquet } from '#testing/foreign-delta';
import { inferSource } from '../src/index.js';
import { sourceWith } from './support.js';

const NEW_YORK = { timezone: 'America/New_York' };
const cutting = (type: string) => ({ type, truncate: true });
const CUT = { at: cutting('timestamp'), event: cutting('struct(at timestamp)') };
const both = (at: string | null) => [at, at && { at }];

describe('INT96', () => {
  test.each([{}, { at: 'timestamp', event: 'struct(at timestamp)' }])(
    "is an instant, whatever the project's zone (columns: %j)",
    async (columns) => {
      const nanos = [1_577_866_150_000_000_000n, null, -1000n, 253_402_300_799_000_000_000n];
      const source = sourceWith({ columns }, { 'a.parquet': int96Parquet(nanos) });
      await source.load({}, NEW_YORK);
      const instants = [
        '2020-01-01T08:09:10Z',
        null,
        '1969-12-31T23:59:59.999999Z',
        '9999-12-31T23:59:59Z',
      ];
      expect(await source.query()).toEqual(instants.map(both));
    },
  );

  test('is told from a timestamp with no zone in another file', async () => {
    const source = sourceWith({}, { 'a.parquet': int96Parquet([0n]) });
    await writeParquet(
      source.path('b.parquet'),
      `select timestamp '1970-01-01' as "at", {'at': "at"} as event`,
    );
    await source.load({}, NEW_YORK);
    expect(await source.query()).toEqual(
      ['1970-01-01T00:00:00Z', '1970-01-01T05:00:00Z'].map(both),
    );
  });

  test('with nanoseconds stops the load, until they are cut', async () => {
    const source = sourceWith({}, { 'a.parquet': int96Parquet([1_007n]) });
    await expect(source.load()).rejects.toThrow(/has nanoseconds.* 007 .*truncate: true/);
    await source.load({ columns: CUT });
    expect(await source.query()).toEqual([both('1970-01-01T00:00:00.000001Z')]);
  });
});

describe('a timestamp in nanoseconds, in UTC', () => {
  async function withTimes(files: Record<string, string>, select = `"at", {'at': "at"} as event`) {
    const source = sourceWith({}, { '.keep': '' });
    for (const [name, text] of Object.entries(files))
      await writeParquet(
        source.path(name),
        `select ${select} from (select '${text}Z'::timestamptz_ns as "at")`,
      );
    return source;
  }

  test('loads as a timestamp while it has only microseconds', async () => {
    const source = await withTimes({ 'a.parquet': '2026-03-01 10:00:00.123456' });
    await source.load({}, NEW_YORK);
    expect(await source.query()).toEqual([both('2026-03-01T10:00:00.123456Z')]);
  });

  test.each(['"at" as v', `{'at': "at"} as v`, `[{'at': "at"}] as v`, `map {1: ["at"]} as v`])(
    'stops the load by naming the file, the digits and the key (%s)',
    async (select) => {
      const files = {
        'a.parquet': '2026-03-01 10:00:00',
        'b.parquet': '2026-03-01 10:00:00.123456789',
      };
      await expect((await withTimes(files, select)).load()).rejects.toThrow(
        /the column v has nanoseconds in data\/b.parquet.* 789 .*truncate: true/,
      );
    },
  );

  test('is inferred as a timestamp, cut and never rounded by truncate, and kept by text', async () => {
    const source = await withTimes({
      'a.parquet': '2026-03-01 10:00:00.123456789',
      'b.parquet': '1969-12-31 23:59:59.999999999',
    });
    const inferred = await inferSource({ files: 'data' }, { root: source.root });
    expect(inferred.source.columns).toEqual({ at: 'timestamp', event: 'struct(at timestamp)' });
    await source.load({ columns: CUT }, NEW_YORK);
    expect(await source.query()).toEqual(
      ['2026-03-01T10:00:00.123456Z', '1969-12-31T23:59:59.999999Z'].map(both),
    );
    await source.load({ columns: { ...CUT, at: 'text' } });
    expect((await source.query())[0][0]).toBe('2026-03-01 10:00:00.123456789+00');
  });
});

describe('a timestamp with no zone', () => {
  async function load(columns: object, value: string, times: string[], day = '2026-11-01') {
    const source = sourceWith({ columns }, { '.keep': '' });
    const list = times.map((time) => `'${day} ${time}'`).join();
    await writeParquet(
      source.path('a.parquet'),
      `select ${value} as "at" from unnest([${list}]) as list(t)`,
    );
    await source.load({}, NEW_YORK);
    return (await source.query()).flat();
  }

  test.each([
    ['timestamp', { at: 'timestamp' }],
    ['timestamp_ns', { at: 'timestamp' }],
    ['timestamp', {}],
    ['timestamp_ns', {}],
  ])('that comes twice follows the order of the rows: %s as %j', async (type, columns) => {
    const times = ['00:50', '01:10', '01:50', '01:10', '01:50', '02:10'];
    expect(await load(columns, `t::${type}`, times)).toEqual(
      ['04:50', '05:10', '05:50', '06:10', '06:50', '07:10'].map(
        (time) => `2026-11-01T${time}:00Z`,
      ),
    );
  });

  test.each([
    ['t::timestamp', { at: 'timestamp' }],
    ['t::timestamp', {}],
    ['[{t: t::timestamp}]', {}],
    ['[t::timestamp]', { at: 'timestamp[]' }],
  ])(
    'stops the load if no order tells, or the clocks skipped it: %s as %j',
    async (value, columns) => {
      await expect(load(columns, value, ['01:10'])).rejects.toThrow(/came twice.*repeated_time/);
      await expect(load(columns, value, ['02:30'], '2026-03-08')).rejects.toThrow(
        /skipped|no such time/,
      );
    },
  );

  test('inside a list takes the instant that repeated_time names', async () => {
    const at = { type: 'timestamp[]', repeated_time: 'earlier' };
    expect(await load({ at }, '[t::timestamp, null]', ['01:10'])).toEqual([
      ['2026-11-01T05:10:00Z', null],
    ]);
  });
});

test('a map with no values is named as the cause', async () => {
  const bytes = new ByteWriter();
  const writer = new ParquetWriter({
    writer: bytes,
    schema: [
      { name: 'schema', num_children: 1 },
      { name: 'tags', repetition_type: 'OPTIONAL', converted_type: 'MAP', num_children: 1 },
      { name: 'key_value', repetition_type: 'REPEATED', num_children: 1 },
      { name: 'key', repetition_type: 'REQUIRED', type: 'INT32' },
    ],
  });
  await writer.finish();
  await expect(sourceWith({}, { 'a.parquet': bytes.getBytes() }).load()).rejects.toThrow(
    'a.parquet: the column tags is a map with keys and no values',
  );
});
