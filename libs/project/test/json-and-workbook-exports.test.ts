import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folder, realData, write } from '#testing/files';
import { openProject } from '../src/index.js';

/** Adds a source from the first file and builds it. Each later file arrives after a build. */
async function built(first: string, ...later: string[]) {
  const dir = folder({ 'mw.yaml': 'name: exports\n' });
  const deliver = (file: string) =>
    write(dir, { [`data/${basename(file)}`]: readFileSync(join(realData, 'exports', file)) });
  deliver(first);
  await (await openProject(dir)).add({ table: 'raw.t', files: 'data' });
  const project = await openProject(dir);
  await project.build();
  for (const file of later) {
    deliver(file);
    await project.build();
  }
  return async (columns: string) => {
    const { rows } = await project.query(`select ${columns} from raw.t order by _file, _row`);
    return rows.map((row) => Object.values(row));
  };
}

describe.skipIf(!realData)('a real export', () => {
  test('with a new nested key keeps it', async () => {
    const select = await built('new-nested-key/day1.jsonl', 'new-nested-key/day2.jsonl');
    expect(await select('id, props.page, props.plan')).toEqual([
      [1n, '/', null],
      [2n, '/a', 'pro'],
    ]);
  });

  test('from MongoDB has text, timestamps and integers', async () => {
    const select = await built('mongo-extended-json/mongo.json');
    expect(await select('right(#1, 2), #2, day("at"), typeof("at"), n')).toEqual([
      ['01', 7n, 1n, 'TIMESTAMP WITH TIME ZONE', 9007199254740993n],
      ['02', 8n, 2n, 'TIMESTAMP WITH TIME ZONE', 5n],
    ]);
  });

  test('from pino has the last value of a repeated key', async () => {
    const select = await built('pino-repeated-key/pino.log');
    expect(await select('job')).toEqual([['child'], ['parent']]);
  });

  test('with durations and postcodes is as the sheet shows it', async () => {
    const select = await built('xlsx-duration/dur.xlsx');
    expect(await select('hours, zip')).toEqual([
      ['7:30:00', '02134'],
      ['36:00:00', '94107'],
      ['160:00:00', '00501'],
    ]);
  });

  test('with dates from 1904 or in ISO 8601 has those dates in any host zone', async () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    onTestFinished(() => vi.unstubAllEnvs());
    const from1904 = await built('xlsx-cells/epoch-1904.xlsx');
    expect(await from1904('got::varchar')).toEqual([['2026-03-01']]);
    const iso = await built('xlsx-cells/iso-date.xlsx');
    expect(await iso('day::varchar')).toEqual([['2026-03-01 00:30:00+00']]);
  });

  test.each(['prefixed-xml', 'uncomputed-formula'])('%s stops at its formula', (name) =>
    expect(built(`xlsx-cells/${name}.xlsx`)).rejects.toThrow('a formula has no saved value'),
  );

  test('with a header of two rows joins them', async () => {
    const select = await built('xlsx-two-row-header/merged.xlsx');
    expect(await select('online_orders, online_revenue, store_orders, store_revenue')).toEqual([
      [1n, '10.50', 2n, '20.50'],
      [3n, '30.50', 4n, '40.50'],
    ]);
  });
});
