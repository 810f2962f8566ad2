import { expect, test } from 'vitest';
import { describePath, labelsDiffer, namesAlike } from '../src/files/path-rule.js';
import { reconcile } from '../src/files/reconcile.js';

function verdict(...paths: string[]) {
  const [a, b] = paths.map(describePath);
  return labelsDiffer(a, b) ? 'two files' : namesAlike(a, b) ? 'one file' : 'unclear';
}

test.each([
  ['orders-03-02.csv', 'orders-03-04.csv'],
  ['orders20260302.csv', 'orders20260304.csv'],
  ['orders_2026-3-2.csv', 'orders_2026-3-4.csv'],
  ['Orders 02.03.2026.xlsx', 'Orders 04.03.2026.xlsx'],
  ['x-02032026.csv', 'x-04032026.csv'],
  ['x-260302.csv', 'x-260304.csv'],
  ['x-2026-03-02T10:00:00Z.json', 'x-2026-03-02T11:00:00Z.json'],
  ['x-2026-03-02-10.gz', 'x-2026-03-02-11.gz'],
  ['x_20260302_101500.csv', 'x_20260302_101501.csv'],
  ['x-1772409600.csv', 'x-1772496000.csv'],
  ['sales-2025.csv', 'sales-2026.csv'],
  ['sales-2026-W09.csv', 'sales-2026-W10.csv'],
  ['sales Q1 2026.csv', 'sales Q2 2026.csv'],
  ['sales-jan.csv', 'sales-February.csv'],
  ['Report Mar 2, 2026.csv', 'Report Mar 4, 2026.csv'],
  ['2026/03/02/x.csv', '2026/02/03/x.csv'],
  ['2026/03/02.csv', '2026/03/04.csv'],
  ['app.log-20260302', 'app.log-20260303.gz'],
  ['2026-03-01/x-2026-03-01.csv', '2026-03-02/x-2026-03-01.csv'],
  ['dt=2026-03-01/x.csv', 'dt=2026-03-02/x.csv'],
  ['city=oslo/x.csv', 'city=Oslo/x.csv'],
  ['a=1/x.csv', 'a=1/b=2/x.csv'],
  ['shop=1.csv', 'shop=2.csv'],
])('%s and %s are two files', (a, b) => expect(verdict(a, b)).toBe('two files'));

test.each([
  ['app.log', 'app.log.1'],
  ['app.log.1', 'app.log.2.gz'],
  ['app.log', 'app.1.log'],
  ['syslog', 'syslog.1'],
  ['app.log', 'app.log-20260302'],
  ['app.log', 'app-2026-03-02.log.zst'],
  ['app.log-20260302', 'app.log-20260302.gz'],
  ['a.csv', 'a (1).csv'],
  ['a.csv', 'Copy of A.CSV'],
  ['a.csv', 'a copy 2.csv'],
  ['a.csv', 'a.csv.bak'],
  ['a.zip/x.csv', 'a (1).zip/x.csv'],
  ['x-03-02.csv', 'x-03-02 (1).csv'],
  ['x-2026-03-02.csv', 'x_20260302.csv'],
  ['x-2026-03-02.csv', 'archive/2026/04/x-2026-03-02.csv'],
  ['shop=1.csv', 'shop=1 (1).csv.gz'],
  ['../lake/dt=1/x.csv', '../../env=prod/2026-01-01/lake/dt=1/x.csv'],
  ['caf\u00e9.csv', 'cafe\u0301.csv'],
])('%s and %s are one file', (a, b) => expect(verdict(a, b)).toBe('one file'));

test.each([
  ['berlin.csv', 'paris.csv'],
  ['berlin/sales.csv', 'paris/sales.csv'],
  ['berlin-03-02.csv', 'paris-03-02.csv'],
  ['part-00000.csv', 'part-00001.csv'],
  ['market.csv', 'decks.csv'],
  ['p-1c5e2a3b-2024-4f10-9a11-0b1c2d3e4f5a.csv', 'p-1c5e2a3b-2025-4f10-9a11-0b1c2d3e4f5a.csv'],
])('the names %s and %s do not tell', (a, b) => expect(verdict(a, b)).toBe('unclear'));

const file = (path: string) => ({ path, sha256: 'x', size: 9, prefixes: [] });

test('equal files of many days are all new, and all follow a move', () => {
  const paths = Array.from({ length: 2000 }, (_, n) => `day=${n}/a.csv`);
  const kinds = ({ fileChanges }) => new Set(fileChanges.map(({ kind }) => kind));
  expect(kinds(reconcile([], paths.map(file), {}))).toEqual(new Set(['new']));
  const entries = paths.map((path) => ({ ...file(path), rows: 1, rejected: 0 }));
  const moved = paths.map((path) => file(`old/${path}`));
  expect(kinds(reconcile(entries, moved, {}))).toEqual(new Set(['moved']));
});

test('of two dated copies of an undated file, only one is that file', () => {
  const entries = [{ ...file('x.csv'), rows: 1, rejected: 0 }];
  const { fileChanges } = reconcile(entries, ['x.csv', 'x-03-02.csv', 'x-03-03.csv'].map(file), {});
  expect(fileChanges.map(({ kind }) => kind)).toEqual(['same', 'copy', 'new']);
});

test('an undated copy of a new day does not take the place of an archived day', () => {
  const entries = [{ ...file('x-03-02.csv'), rows: 1, rejected: 0 }];
  const { fileChanges, missingFiles } = reconcile(entries, ['x.csv', 'x-03-04.csv'].map(file), {});
  expect([fileChanges.map(({ kind }) => kind), missingFiles]).toEqual([['copy', 'new'], entries]);
});
