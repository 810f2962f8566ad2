import { describe, expect, test } from 'vitest';
import { inferSource } from '../src/index.js';
import { sourceWith } from './support.js';

async function add(content, keys = {}, options = {}) {
  const source = sourceWith({}, { 'a.csv': content });
  const inferred = await inferSource({ files: 'data', ...keys }, { root: source.root, ...options });
  await source.load(inferred.source);
  return { declared: inferred.source, rows: await source.query() };
}

describe('inference', () => {
  test.each([
    [['1', '-2', 'NA'], 'integer'],
    [[...Array(30_000).fill('1'), '1.7'], 'decimal(18,2)'],
    [['123456789012345.678'], 'decimal(38,3)'],
    [['1.5e-7', '2'], 'decimal(18,8)'],
    [['1.5e-70', '2'], 'double'],
    [['12.0', '7'], 'integer'],
    [['(3.00)', '2.50-'], 'decimal(18,2)'],
    [['True', 'false'], 'boolean'],
    [['2026-03-01'], 'date'],
    [['2026-03-01', '2026-03-01T10:00:00Z'], 'timestamp'],
    [['01/02/2024', '13/02/2024'], { type: 'date', format: '%d/%m/%Y' }],
    [['12/13/2010 8:26'], { type: 'timestamp', format: '%m/%d/%Y %H:%M' }],
    [['1', 'x'], 'text'],
    [['1.2.3'], 'text'],
    [['+4812345678'], 'text'],
    [['12E3', '4E5'], 'text'],
    [['NA'], 'text'],
    [['NO', 'NO'], 'text'],
    [['t', 'f'], 'boolean'],
    [['£1,200.50', '-£4'], { type: 'decimal(18,2)', unit: '£' }],
    [['12,50 EUR'], { type: 'decimal(18,2)', unit: 'EUR' }],
    [['4.5%', '0'], { type: 'decimal(18,4)', unit: '%' }],
    [['$5.00', '€5.00'], 'text'],
    [['CUP 12'], 'text'],
    [['10.14.06'], 'text'],
    [['7/4/25', '7/19/25'], { type: 'date', format: '%m/%d/%y' }],
  ])('case %#', async (cells, type) => {
    const { declared, rows } = await add(`k\tv\n${cells.map((cell) => `k\t${cell}`).join('\n')}`);
    expect(declared.columns.v).toEqual(type);
    expect(rows).toHaveLength(cells.length);
  });

  test('codes and long ids are unchanged', async () => {
    const ids = ['12345678901234567890123', '12345678901234567890124'];
    const { rows } = await add(`a,b\n0870,${ids[0]}\n1,${ids[1]}`);
    expect(rows).toEqual([
      ['0870', ids[0]],
      ['1', ids[1]],
    ]);
  });

  test('semicolons with decimal commas', async () => {
    const { declared, rows } = await add('id;amt\n1;2,50\n2;3,75');
    expect(declared.decimal).toBe(',');
    expect(rows).toEqual([
      ['1', '2.50'],
      ['2', '3.75'],
    ]);
  });

  test('good rows are never taken for a preamble, and a title is', async () => {
    const ragged = await add('a,b\n1,2\n3,4\n5,6,7\n8,9,10', { max_rejects: 2 });
    expect(ragged.rows).toEqual([
      ['1', '2'],
      ['3', '4'],
    ]);
    expect((await add('Report\n\nOrder No,b\n1,2')).declared.columns).toEqual({
      order_no: 'integer',
      b: 'integer',
    });
  });

  test('what can be read two ways stops it, until it is told', async () => {
    await expect(add('day\n01/02/2024')).rejects.toThrow(
      /column day[^]*--date-format 'day=%d\/%m\/%Y'/,
    );
    expect((await add('day\n01/02/2024', {}, { formats: { day: '%m/%d/%Y' } })).rows).toEqual([
      ['2024-01-02'],
    ]);
    await expect(add('a;n\nx;1,234')).rejects.toThrow(/column n[^]*--decimal/);
    expect((await add('a;n\nx;1,234', { decimal: '.' })).rows).toEqual([['x', '1234']]);
  });

  test.each([
    ['name,n\nx,1\ny,2\nTotal,3', 'looks like a sum'],
    ['name,n\n,kg\nx,1\ny,2', 'row of units'],
  ])('%j has a row that is no data', async (csv, message) => {
    await expect(add(csv)).rejects.toThrow(message);
    expect((await add(csv, { max_rejects: 1 })).rows).toEqual([
      ['x', '1'],
      ['y', '2'],
    ]);
  });

  test("a spreadsheet's day numbers are dates on request", async () => {
    const { rows } = await add(
      'day,at\n46082,46082.4166666667',
      {},
      { formats: { day: 'excel', at: 'excel' } },
    );
    expect(rows).toEqual([['2026-03-01', '2026-03-01T10:00:00Z']]);
  });

  test('a short year that could be the day stops it', async () => {
    await expect(add('day\n21.04.25')).rejects.toThrow(
      "'day=%d.%m.%y' or --date-format 'day=%y.%m.%d'",
    );
  });

  test('nanoseconds stay text, with a note, until they may be cut', async () => {
    const json = '{"at": "2026-05-04T08:00:00.000000501Z"}';
    const { root } = sourceWith({}, { 'a.json': json });
    const { columns } = await inferSource({ files: 'data' }, { root });
    expect(columns).toMatchObject([
      { type: 'text', note: expect.stringContaining('--truncate at') },
    ]);
    const cut = await inferSource({ files: 'data' }, { root, truncate: ['at'] });
    expect(cut.source.columns).toEqual({ at: { type: 'timestamp', truncate: true } });
  });

  test('a timestamp partitions by its day', async () => {
    const { declared, rows } = await add('At\n2026-03-01 10:00:00', { partition: 'At' });
    expect(declared.partition).toBe('dt');
    expect(rows).toEqual([['2026-03-01T10:00:00Z', '2026-03-01']]);
  });
});

describe('what was inferred holds for later files', () => {
  async function later(first: string, second: string, kind = 'csv') {
    const source = sourceWith({}, { [`1.${kind}`]: first });
    const declared = (await inferSource({ files: 'data' }, { root: source.root })).source;
    await source.load(declared);
    source.put({ [`2.${kind}`]: second });
    await source.load(declared);
    return source.query();
  }

  test('headers that differ only in a sign may change places', async () => {
    expect(await later('Tax %,Tax €\n8,40', 'Tax €,Tax %\n50,9')).toEqual([
      ['8', '40'],
      ['9', '50'],
    ]);
  });

  test('a new header does not take the column of one with a sign', async () => {
    expect(await later('Tax %,n\n8,1', 'Tax €,n\n50,2')).toEqual([
      ['8', '1', null],
      [null, '2', '50'],
    ]);
    expect(await later('{"_key":"p"}', '{"key":"old"}\n{"_key":"q"}', 'jsonl')).toEqual([
      ['p', null],
      [null, 'old'],
      ['q', null],
    ]);
  });

  test('a header may be both repeated and beside one with a sign', async () => {
    expect(await later('Fee,Fee,Fee %\n1,2,3', 'Fee %,Fee,Fee\n6,4,5')).toEqual([
      ['1', '2', '3'],
      ['4', '5', '6'],
    ]);
  });

  test('columns that only the order of such headers tells apart are refused', async () => {
    const source = sourceWith(
      { columns: { key: 'text', key_2: 'text' } },
      { 'a.csv': '_key,key\np,q' },
    );
    await expect(source.load()).rejects.toThrow(/"_key" and "key" feeds[^]*`header`/);
  });

  test('a leading zero stops the load', async () => {
    await expect(later('pin\n4711', 'pin\n0815')).rejects.toThrow(
      /2.csv:2: column pin: "0815" has a leading zero.*make the column text/,
    );
  });

  test('the decimal mark', async () => {
    await expect(later('Ware;Zahl\nx;7', 'Ware;Zahl\ny;4.000')).rejects.toThrow(
      "set the source's decimal",
    );
    expect((await later('Preis;Zahl\n1,5;7', 'Preis;Zahl\n2;4.000'))[1]).toEqual(['2.00', '4000']);
    expect((await later('price;n\n1.5;7', 'price;n\n1.500;4,000'))[1]).toEqual(['1.50', '4000']);
    await expect(add('Ware;Preis\nx;1.500')).rejects.toThrow(/point of 1.500[^]*--decimal/);
  });
});
