import { expect, test } from 'vitest';
import { counted, displayJson, durationText, percentText, sizeText } from '../src/text/index.js';

test('quantities are worded with their units', () => {
  expect([0, 1, 1_234_567].map((count) => counted(count, 'row'))).toEqual([
    '0 rows',
    '1 row',
    '1,234,567 rows',
  ]);
  expect([0, 999, 1000, 1_500_000, 2e12, 3e15].map(sizeText)).toEqual([
    '0 B',
    '999 B',
    '1.0 kB',
    '1.5 MB',
    '2.0 TB',
    '3000.0 TB',
  ]);
  expect([0.4, 999, 61_500].map(durationText)).toEqual(['0 ms', '999 ms', '61.5 s']);
  expect(percentText(0.125)).toBe('12.5%');
});

test('JSON for display keeps every digit of a bigint', () => {
  expect(displayJson({ ids: [2n ** 63n, null] })).toBe('{"ids":["9223372036854775808",null]}');
});
