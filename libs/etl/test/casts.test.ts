import { describe, expect, test } from 'vitest';
import { loaded } from './support.js';

const REJECT = 'reject';

/** Loads one column of cells, and gives each one's value. */
async function cast(column, cells: string[], keys = {}, options = {}) {
  const csv = ['n\tv', ...cells.map((cell, n) => `${n}\t${cell}`)].join('\n');
  const declaration = { columns: { n: 'integer', v: column }, max_rejects: '100%', ...keys };
  const source = await loaded(declaration, csv, options);
  const values = new Map(await source.query('select n, v from t'));
  return cells.map((_, n) => (values.has(String(n)) ? values.get(String(n)) : REJECT));
}

const expectCasts = async (column, cases: Record<string, unknown>, keys = {}, options = {}) => {
  const values = await cast(column, Object.keys(cases), keys, options);
  expect(Object.fromEntries(Object.keys(cases).map((cell, n) => [cell, values[n]]))).toEqual(cases);
};

describe('strict casts', () => {
  test('integer', () =>
    expectCasts('integer', {
      '17850.0': '17850',
      '1.7': REJECT,
      '0x1F': REJECT,
      '1_000': REJECT,
      '04': '4',
      '+5': '5',
      ' 6 ': '6',
      '1e3': '1000',
      '15e-1': REJECT,
      '1.50e1': '15',
      '\u22127': '-7',
      '9223372036854775807': '9223372036854775807',
      '9223372036854775808': REJECT,
      '7': '7',
      '+': REJECT,
      '.': REJECT,
      x: REJECT,
      '-': null,
      '': null,
      NA: null,
      'n/a': null,
      '-0.0': '0',
      true: REJECT,
      '1e-999': REJECT,
    }));

  test('decimal', () =>
    expectCasts('decimal(9,2)', {
      '1.005': REJECT,
      '1.500': '1.50',
      '33.2': '33.20',
      '7': '7.00',
      '.5': '0.50',
      '-0.05': '-0.05',
      '1.2345e2': '123.45',
      '1.2345e1': REJECT,
      '12345678.9': REJECT,
      '1,234.5': '1234.50',
      '12,34.5': REJECT,
      $5: REJECT,
      '.': REJECT,
      '(1,000.50)': '-1000.50',
      '3.00-': '-3.00',
      '１２．５': '12.50',
      '-3-': REJECT,
    }));

  test('a unit', async () => {
    const money = { '$1,200.50': '1200.50', '-$4': '-4.00', '($3.00)': '-3.00', '5 $': '5.00' };
    await expectCasts(
      { type: 'decimal(9,2)', unit: '$' },
      { ...money, '7': '7.00', '€1': REJECT, '1$2': REJECT },
    );
    await expectCasts(
      { type: 'decimal(9,4)', unit: '%' },
      {
        '4,5 %': '0.0450',
        '-120%': '-1.2000',
        '0': '0.0000',
        '4': REJECT,
        '0,001%': REJECT,
        '--': null,
      },
    );
  });

  test.each(['integer', 'decimal(9,0)', 'double'])('leading zeros in an %s', (type) =>
    expectCasts(
      type,
      { '07': REJECT, '-007': REJECT, '0': '0', '70': '70' },
      { leading_zeros: false },
    ),
  );

  test('digits past microseconds are cut on request', async () => {
    const cell = '2026-03-01T10:00:00.123456789Z';
    await expect(loaded({ columns: { v: 'timestamp' } }, `v\n${cell}`)).rejects.toThrow(
      /past microseconds.*`truncate: true`/,
    );
    await expectCasts(
      { type: 'timestamp', truncate: true },
      { [cell]: '2026-03-01T10:00:00.123456Z' },
    );
  });

  test('double', () =>
    expectCasts('double', {
      '0.1': '0.1',
      '1e-7': '1e-7',
      '1e999': REJECT,
      '1_0': REJECT,
      NaN: null,
    }));

  test('boolean', () =>
    expectCasts('boolean', { TRUE: true, no: false, '1': true, '2': REJECT, maybe: REJECT }));

  test('json', () => expectCasts('json', { '[1, 2]': '[1, 2]', '[1,': REJECT }));

  test('text keeps words for nothing, unless the source names them', () =>
    expectCasts('text', { NA: 'NA', '007': '007', '?': null }, { nulls: ['?'] }));

  test('date', () =>
    expectCasts('date', {
      '2026-03-01': '2026-03-01',
      epoch: REJECT,
      infinity: REJECT,
      '2026-02-30': REJECT,
      '2026-03-01 00:00:00': '2026-03-01',
      '2026-03-01 10:00:00': REJECT,
      '01/02/24': REJECT,
      '2026/3/1': '2026-03-01',
      '1 Mar 2026': '2026-03-01',
      'March 1, 2026': '2026-03-01',
      '01.02.2026': '2026-02-01',
      '01/02/2026': REJECT,
      '46082': REJECT,
    }));

  test('timestamp', () =>
    expectCasts(
      'timestamp',
      {
        '2026-03-01T23:30:00-05:00': '2026-03-02T04:30:00Z',
        '2026-03-01 23:30 +0530': '2026-03-01T18:00:00Z',
        '2026-03-01T10:00Z': '2026-03-01T10:00:00Z',
        '2026-03-01 10:00:00 UTC': '2026-03-01T10:00:00Z',
        '2026-03-01 10:00:00.123456': '2026-03-01T15:00:00.123456Z',
        '2026-03-01 10:00:00.1234567': REJECT,
        '2026-03-01': '2026-03-01T05:00:00Z',
        '2026-03-08 02:30:00': REJECT,
        '2026-03-08 03:30:00': '2026-03-08T07:30:00Z',
        'Mar 1, 2026 1:05 PM': '2026-03-01T18:05:00Z',
        '2026/03/01 10:00:00Z': '2026-03-01T10:00:00Z',
        '2026-03-01 10:00:00 EST': REJECT,
      },
      {},
      { timezone: 'America/New_York' },
    ));

  test('a declared format', async () => {
    const dayFirst = {
      '01/02/2024': '2024-02-01',
      '2024-03-04': '2024-03-04',
      '01/13/2024': REJECT,
    };
    await expectCasts({ type: 'date', format: '%d/%m/%Y' }, { ...dayFirst, '01/02/24': REJECT });
    await expectCasts(
      { type: 'timestamp', format: 'epoch_ms' },
      { '1541106106796': '2018-11-01T21:01:46.796Z' },
    );
  });
});

describe('a file settles its own spelling', () => {
  test.each([
    ['date', ['01/02/2024', '13/02/2024'], ['2024-02-01', '2024-02-13']],
    ['date', ['1/2/2024', '2/13/2024'], ['2024-01-02', '2024-02-13']],
    ['date', ['13/1/2024', '1/13/2024'], [REJECT, REJECT]],
    ['decimal(9,3)', ['1.234', '2,5', '1 000,25'], ['1234.000', '2.500', '1000.250']],
    ['decimal(9,3)', ['1,234', '2.5'], ['1234.000', '2.500']],
    ['decimal(9,3)', ['1,234', '2'], [REJECT, '2.000']],
    ['decimal(9,3)', ['1.500', '2'], [REJECT, '2.000']],
    ['double', ['1.500', '2'], [REJECT, '2']],
    ['integer', ['2.000', '3'], [REJECT, '3']],
    ['decimal(9,3)', ['1.500', '0.250'], ['1.500', '0.250']],
    ['date', ['3/10/24', '3/31/24'], ['2024-03-10', '2024-03-31']],
    ['date', ['13/02/24', '14/02/24'], [REJECT, REJECT]],
    ['date', ['3/31/55'], [REJECT]],
  ])('%s: %j', async (type, cells, values) => expect(await cast(type, cells)).toEqual(values));

  test('the source settles what the file leaves open', async () => {
    expect(await cast('decimal(9,3)', ['1,234'], { decimal: ',' })).toEqual(['1.234']);
    expect(await cast('decimal(9,3)', ['1,234'], { decimal: '.' })).toEqual(['1234.000']);
  });
});

describe('on the night that the clocks go back', () => {
  const warsaw = { timezone: 'Europe/Warsaw' };
  const night = async (times: string, column: unknown = 'timestamp') => {
    const cells = times.split(' ').map((time) => `2026-10-25 ${time}`);
    const values = await cast(column, cells, {}, warsaw);
    return values.map((value) => (value === REJECT ? '?' : value.slice(11, 16))).join(' ');
  };

  test.each([
    ['01:30 02:30 02:30 03:30', '23:30 00:30 01:30 02:30'],
    ['01:50 02:10 02:50 02:05 02:55 03:10', '23:50 00:10 00:50 01:05 01:55 02:10'],
    ['03:10 02:20 02:40 01:50', '02:10 01:20 00:40 23:50'],
    ['02:00 02:30 02:00 02:30', '00:00 00:30 01:00 01:30'],
    ['02:40 02:30', '? ?'],
    ['01:30 02:30 03:30', '23:30 ? 02:30'],
    ['01:30 01:30 02:30 02:30 03:30', '23:30 23:30 ? ? 02:30'],
    ['03:30 01:30 02:40 02:30 04:00', '02:30 23:30 ? ? 03:00'],
  ])('%s is %s in UTC', async (times, instants) => expect(await night(times)).toBe(instants));

  test('a key settles what the order leaves open', async () => {
    await expect(
      loaded({ columns: { v: 'timestamp' } }, 'v\n2026-10-25 02:30', warsaw),
    ).rejects.toThrow(/column v: .* came twice.*repeated_time/);
    expect(await night('02:30 03:30', { type: 'timestamp', repeated_time: 'earlier' })).toBe(
      '00:30 02:30',
    );
    expect(await night('02:30', { type: 'timestamp', repeated_time: 'later' })).toBe('01:30');
  });
});

describe('derived columns', () => {
  const columns = {
    next: { type: 'date', sql: 'dt + 1' },
    at: 'timestamp',
    dt: { type: 'date', sql: '"at"::date', required: true },
    id: { type: 'text', sql: `_row || '!' -- a comment` },
  };

  test.each([
    ['UTC', '2026-03-02', '2026-03-03'],
    ['America/New_York', '2026-03-01', '2026-03-02'],
  ])('follow the time zone %s', async (timezone, dt, next) => {
    const source = await loaded({ columns, partition: 'dt' }, 'at\n2026-03-01T23:30:00-05:00', {
      timezone,
    });
    expect(await source.query('select dt, next, id from t')).toEqual([[dt, next, '1!']]);
  });

  test('a row on which the sql fails, or gives an inexact value, is a reject', async () => {
    const derived = {
      day: { type: 'date', sql: 'make_date(2026, m, 1)' },
      half: { type: 'integer', sql: 'm / 2' },
    };
    const source = await loaded(
      { columns: { m: 'integer', ...derived }, max_rejects: 9 },
      'm,x\n2,\n14,\n3,\n,x',
    );
    expect(await source.query('select day, half from t order by _row')).toEqual([
      ['2026-02-01', '1'],
      [null, null],
    ]);
    expect(await source.query('select line, column_name from rejects order by 1')).toEqual([
      ['3', 'day'],
      ['4', 'half'],
    ]);
  });

  test.each([
    [{ sql: 'amuont * 2' }, 'reads amuont, which is not declared\nDid you mean amount?'],
    [{ sql: `(select 1 from read_text('x'))` }, 'one expression over one row'],
    [{ sql: '1 +' }, 'syntax error'],
    [{ format: '%Q' }, 'format specifier'],
  ])('%j is refused', (keys, message) =>
    expect(
      loaded({ columns: { amount: 'integer', x: { type: 'date', ...keys } } }, 'amount\n1'),
    ).rejects.toThrow(message),
  );
});
