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

  test('a timestamp partitions by its day', async () => {
    const { declared, rows } = await add('At\n2026-03-01 10:00:00', { partition: 'At' });
    expect(declared.partition).toBe('dt');
    expect(rows).toEqual([['2026-03-01T10:00:00Z', '2026-03-01']]);
  });
});
