import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folder } from '#testing/files';
import { simulateWindows } from '#testing/platforms';
import { writeReport } from '../src/index.js';

const report = (name: string) => ({
  name,
  time: '2026-03-01T23:30:00Z',
  timezone: 'UTC',
  tables: [],
  panels: [],
});

test('on a simulated Windows, a page is replaced though it is open and has other line endings', async () => {
  const dir = folder();
  const { page } = await writeReport(report('first shop'), dir);
  writeFileSync(page, readFileSync(page, 'utf8').replaceAll('\n', '\r\n'));
  simulateWindows(dir).add(page);
  await writeReport(report('second shop'), dir);
  expect(readFileSync(page, 'utf8')).toContain('second shop');
  expect(readdirSync(dir)).toEqual(['index.html']);
});
