import { readFileSync } from 'node:fs';
import { withEngine } from '@mw/partitioned-store/duckdb';
import { literal } from '@mw/partitioned-store/duckdb/internal';
import { strToU8, unzipSync, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { inferSource } from '../src/index.js';
import { sourceWith } from './support.js';

describe('Parquet', () => {
  async function withParquet(declaration, files: Record<string, string>) {
    const source = sourceWith(declaration, { '.keep': '' });
    for (const [name, sql] of Object.entries(files)) {
      await withEngine({}, (engine) =>
        engine.session((session) =>
          session.run(`copy (${sql}) to ${literal(source.path(name))} (format parquet)`),
        ),
      );
    }
    return source;
  }
  const first = `select date '2026-03-01' as dt, 1 as "orderNo", 12345678901234567.89 as amount, [{k: ' v '}] as items,
    timestamp_ns '2026-03-01 10:00:00.123456' as seen, map {'a': 1} as m`;
  const row = [
    '2026-03-01',
    '1',
    '12345678901234567.89',
    [{ k: ' v ' }],
    '2026-03-01T10:00:00.123456Z',
    [{ key: 'a', value: 1 }],
  ];

  test('needs no columns, and keeps its types', async () => {
    const source = await withParquet(
      { partition: 'dt' },
      { '1.parquet': first, 'no-ending': `select 2::bigint as order_no, date '2026-03-02' as dt` },
    );
    expect((await source.load()).changed).toEqual(['2026-03-01', '2026-03-02']);
    expect(await source.query()).toEqual([row, ['2026-03-02', '2', null, null, null, null]]);
  });

  test('is declared by inference, but for a type that has no name', async () => {
    const source = await withParquet({}, { 'a.parquet': first });
    const { source: declared } = await inferSource({ files: 'data' }, { root: source.root });
    expect(declared.columns).toEqual({
      dt: 'date',
      order_no: 'integer',
      amount: 'decimal(19,2)',
      items: 'struct(k text)[]',
      seen: 'timestamp',
    });
    await source.load(declared);
    expect(await source.query()).toEqual([row]);
  });

  test('is cast strictly to a declared type, nested ones too', async () => {
    const columns = { n: 'integer', list: 'decimal(9,2)[]' };
    const source = await withParquet(
      { columns, max_rejects: 1 },
      { 'a.parquet': `select unnest([1.0, 1.5]) as n, [2] as list, 7 as more` },
    );
    await source.load();
    expect(await source.query()).toEqual([['1', ['2.00'], '7']]);
    expect(await source.query('select line, column_name from rejects')).toEqual([['2', 'n']]);
  });

  test('that changes a type, has nanoseconds or is cut short, is refused', async () => {
    const load = async (files) => (await withParquet({}, files)).load();
    await expect(
      load({ '1.parquet': 'select 1 as n', '2.parquet': 'select 1.5 as n' }),
    ).rejects.toThrow('2.parquet: the column n is decimal(2,1) here, and long');
    await expect(
      load({ '1.parquet': `select timestamp_ns '2026-03-01 10:00:00.123456789' as t` }),
    ).rejects.toThrow(/1.parquet: .*has nanoseconds/);
    const source = await withParquet({}, { 'a.parquet': first });
    source.put({ 'a.parquet': readFileSync(source.path('a.parquet')).subarray(0, -20) });
    await expect(source.load()).rejects.toThrow('a.parquet: this is not a whole Parquet file');
  });
});

describe('a workbook', () => {
  const date = (text: string) => ({
    value: new Date(`${text}Z`),
    type: Date,
    format: 'yyyy-mm-dd hh:mm:ss',
  });
  const orders = [
    ['Orders for March'],
    [],
    ['Order No', 'Amount', 'Day', 'At', 'Paid'],
    ['0870', 0.1 + 0.2, date('2026-03-01T00:00:00'), date('2026-03-01T23:59:59'), true],
    [],
    [' 12 ', 1234.567, date('2026-03-02T00:00:00'), date('2026-03-02T08:26:01'), false],
  ];
  const workbook = (sheets) =>
    writeWorkbook(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toBuffer();
  const edited = (bytes, edit) => {
    const entries = unzipSync(bytes);
    const name = 'xl/worksheets/sheet1.xml';
    return zipSync(
      { ...entries, [name]: strToU8(edit(Buffer.from(entries[name]).toString())) },
      { level: 1 },
    );
  };

  test('gives its cells as Excel shows them', async () => {
    const source = sourceWith(
      {},
      { 'a.xlsx': await workbook({ Notes: [['Read me']], Orders: orders }) },
    );
    const { source: declared } = await inferSource({ files: 'data' }, { root: source.root });
    expect(declared.columns).toEqual({
      order_no: 'text',
      amount: 'decimal(18,3)',
      day: 'date',
      at: 'timestamp',
      paid: 'boolean',
    });
    await source.load({ ...declared, decimal: ',' });
    expect(await source.query()).toEqual([
      ['0870', '0.300', '2026-03-01', '2026-03-01T23:59:59Z', true],
      ['12', '1234.567', '2026-03-02', '2026-03-02T08:26:01Z', false],
    ]);
  });

  test('with several sheets of data must be told which', async () => {
    const source = sourceWith(
      { columns: { amount: 'integer' } },
      { 'a.xlsx': await workbook({ March: orders, April: [['amount'], [5]] }) },
    );
    await expect(source.load()).rejects.toThrow(/several sheets: March, April[^]*`sheet`/);
    await expect(source.load({ sheet: 'Aprl' })).rejects.toThrow('Did you mean April?');
    await expect(source.load({ sheet: 'March' })).rejects.toThrow(
      'a.xlsx:6: column amount: "1234.567"',
    );
    await source.load({ sheet: 'april' });
    expect(await source.query()).toEqual([['5']]);
  });

  test('with an error in a cell, cut short or too large, loads nothing', async () => {
    const bytes = await workbook({
      A: [
        ['n', 'm'],
        [1, 2],
      ],
    });
    const load = (content) =>
      sourceWith({ columns: { n: 'integer' } }, { 'a.xlsx': content }).load();
    await expect(
      load(
        edited(bytes, (xml) =>
          xml.replace(/<c r="A2".*?<\/c>/, '<c r="A2" t="e"><v>#DIV/0!</v></c>'),
        ),
      ),
    ).rejects.toThrow(/a.xlsx:2: column n: "#DIV\/0!"/);
    await expect(
      load(
        edited(bytes, (xml) => xml.replace(/<c r="A2".*?<\/c>/, '<c r="A2"><f>1+1</f><v></v></c>')),
      ),
    ).rejects.toThrow('a.xlsx:2: a formula has no saved value');
    await expect(load(bytes.subarray(0, -100))).rejects.toThrow('not a whole .xlsx workbook');

    // The entry's unpacked size, in the archive's directory.
    const huge = Buffer.from(zipSync(unzipSync(bytes), { level: 0 }));
    huge.writeUInt32LE(300_000_000, huge.lastIndexOf('xl/styles.xml') - 22);
    await expect(load(huge)).rejects.toThrow('limit of 250,000,000 bytes');
  });
});
