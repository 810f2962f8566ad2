import { describe, expect, test } from 'vitest';
import { inferSource } from '../src/index.js';
import { findTotals } from '../src/rows/totals/rule.js';
import { loaded, sourceWith } from './support.js';

/** The totals among rows that `/` separates, counted from 0. */
async function totalsIn(text: string) {
  const records = text.split('/').map((raw, n) => ({ line: n + 2, raw, cells: raw.split(';') }));
  return (await findTotals([records]))?.rows ?? [];
}

describe('a total', () => {
  test.each([
    ['a;4/b;7/Total;11', [2]],
    ['Total;11/a;4/b;7', [0]],
    ['a;1.200,5/b;0,5/Summe;1.201/Source: our books;', [2]],
    ['a;on;4/b;on;7/Total: Shown;--;11/Total: Account;--;90/Total: Video;--;2', [2, 3, 4]],
    ['a;4/b;7/Grand total;90', [2]],
    ['a;on;4/b;on;7/Total;;90', [2]],
    ['2026-05-04;4/2026-05-05;7/Total;9', [2]],
    ['a;4/b;7/East total;11/c;5/West total;5/Total;16', [2, 4, 5]],
    ['a;4/b;7/East total;11/c;5/West total;5', [2, 4]],
    ['Shell;4/Total;7/Total;11', [2]],
    ['May;;9;$11.00/May;a;5;$4.00/May;b;6;$7.00', [0]],
    [';5;4/a;5;4', [0]],
  ])('is found in %s', async (text, rows) => expect(await totalsIn(text)).toEqual(rows));

  test.each([
    'Shell;4/Eni;7/Total;90',
    'Total;4/Eni;7/Shell;90',
    'Shell;4/Total;11/Eni;7',
    '1;Shell;4/2;Eni;7/3;Total;9',
    '2026;Shell;4/2026;Total;9',
    'Up;96/Heat;170/Total: Recall;113',
    '1;a;10/2;b;20/3;;30',
    'a;4/b;7/;12',
  ])('is not found in %s', async (text) => expect(await totalsIn(text)).toEqual([]));
});

describe('totals in a load', () => {
  const columns = { day: 'date', shop: 'text', cost: 'decimal(9,2)' };
  const csv = 'day,shop,cost\nTotal,,11.00\n2026-05-04,a,4.00\n2026-05-05,b,7.00\n';

  test('stop it, or are set aside and reported', async () => {
    await expect(loaded({ columns }, csv)).rejects.toThrow(
      /a.csv:2: this row is the total[^]*`totals: skip`/,
    );
    const source = sourceWith({ columns, totals: 'skip' }, { 'a.csv': csv });
    expect((await source.load()).files).toMatchObject([{ rows: 2, rejected: 1 }]);
    expect(await source.query('select line, raw from rejects')).toEqual([['2', 'Total,,11.00']]);
    source.put({ 'b.csv': `${csv}2026-05-06,c,much\n` });
    await expect(source.load()).rejects.toThrow(/1 of 4 rows rejected.*\n.*b.csv:5: column cost/);
  });

  test('load as data on request', async () => {
    const unlabelled = 'shop,cost\na,4\nb,7\n,11';
    await expect(loaded({ columns }, unlabelled)).rejects.toThrow('a.csv:4: this row is the total');
    expect(await (await loaded({ columns, totals: 'keep' }, unlabelled)).query()).toHaveLength(3);
  });

  test.each([
    'Ad,State,Cost\nx,on,4.00\ny,off,7.00\nTotal: Ads, --,11.00\nTotal: Account, --,25.00',
    'Ad,Views,Cost\n,70,11.00\nx,20,4.00\ny,50,7.00',
  ])('are found by inference in %j', async (content) => {
    const source = sourceWith({}, { 'a.csv': content });
    await source.load((await inferSource({ files: 'data' }, { root: source.root })).source);
    expect(await source.query('select count(*), sum(cost) from t')).toEqual([['2', '11.00']]);
  });
});
