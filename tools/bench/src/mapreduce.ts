/** The clickstream template's seven jobs on 16.5M rows, against DuckDB and arquero. */
import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { runJob } from '@mw/mapreduce';
import { loadJob } from '@mw/mapreduce/internal';
import { openTable } from '@mw/partitioned-store';
import { countRows } from '@mw/partitioned-store/internal';
import { runInArquero } from './arquero.js';
import { benchmark, race, realData } from './harness.js';
import { mw } from './processes.js';

const [COPIES, WORKERS] = [100, 2];

function buildEvents(dir: string): void {
  mw('init', dir, '--template', 'clickstream');
  const [header, ...lines] = readFileSync(realData('clickstream/e-shop clothing 2008.csv'), 'utf8')
    .trim()
    .split('\r\n');
  const rows = lines.map((line) => line.split(';'));
  const csv = join(dir, 'data/clicks.csv');
  writeFileSync(csv, `${header ?? ''}\n`);
  for (let copy = 0; copy < COPIES; copy++) {
    appendFileSync(
      csv,
      rows
        .map((cells) => `${cells.with(5, String(Number(cells[5]) + copy * 100_000)).join(';')}\n`)
        .join(''),
    );
  }
  mw('build', '-p', dir, '--select', '+core.events');
}

const geometricMean = (ratios: readonly number[]) =>
  (ratios.reduce((a, b) => a * b) ** (1 / ratios.length)).toFixed(2);

await benchmark(async (dir) => {
  buildEvents(dir);
  const events = await openTable(join(dir, 'warehouse/core/events'));
  const files = events.files.map(({ path }) => `'${join(events.dir, path)}'`).join(', ');
  const ratios: Record<'duckdb' | 'arquero' | 'scaling', number[]> = {
    duckdb: [],
    arquero: [],
    scaling: [],
  };
  const totals = { one: 0, two: 0 };

  for (const file of readdirSync(join(dir, 'models/mr')).filter((name) => !name.startsWith('_'))) {
    const job = await loadJob(join(dir, 'models/mr', file));
    const name = file.replace('.ts', '');
    const sizes = new Set<number>();
    const counted = (rows: number) => (sizes.add(rows), {});
    const ours = (workers: number) => ({
      name: `mw, ${workers} worker${workers > 1 ? 's' : ''}`,
      run: async () => counted((await runJob(job, { input: events, workers })).pairs.length),
    });
    const duckdb = async () => {
      const instance = await DuckDBInstance.create(':memory:', { threads: String(WORKERS) });
      const connection = await instance.connect();
      const result = await connection.runAndReadAll(`create schema core;
        create macro ratio(a, b, places) as round(a / b, places);
        create view core.events as from read_parquet([${files}], hive_partitioning = true);
        ${job.settings.twin ?? ''}`);
      connection.closeSync();
      instance.closeSync();
      return counted(result.getRows().length);
    };
    const [two, sql, one] = await race(
      name,
      [ours(WORKERS), { name: 'DuckDB', run: duckdb }, ours(1)],
      { rounds: 3, warmUp: false },
    );
    const arquero = async () =>
      counted(
        await runInArquero(name, events, job.settings.columns ?? [], countRows(events.files) ?? 0),
      );
    const [frames] = await race(name, [{ name: 'arquero', run: arquero }], {
      rounds: 1,
      warmUp: false,
    });
    assert.equal(sizes.size, 1, 'all must give the same number of rows');
    ratios.duckdb.push(two.seconds / sql.seconds);
    ratios.arquero.push(two.seconds / frames.seconds);
    ratios.scaling.push(one.seconds / two.seconds);
    totals.one += one.seconds;
    totals.two += two.seconds;
  }
  console.log(`\nGeometric means over the ${ratios.duckdb.length} jobs`);
  console.log(`  mw / DuckDB = ${geometricMean(ratios.duckdb)}  (target: at most 5)`);
  console.log(`  mw / arquero = ${geometricMean(ratios.arquero)}  (target: below 1)`);
  console.log(`  1 worker / 2 workers = ${geometricMean(ratios.scaling)}  (target: at least 1.6)`);
  console.log(
    `Over all seven together, 1 worker / 2 workers = ${(totals.one / totals.two).toFixed(2)}`,
  );
});
