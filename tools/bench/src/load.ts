/** Loading one large CSV file, against DuckDB's own partitioned COPY of it. */
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { benchmark, printRatio, race, realData, remove, type Contender } from './harness.js';
import { duckdb, mw } from './processes.js';

const ROWS = 165_474;
const log = readFileSync(realData('clickstream/e-shop clothing 2008.csv'));
const body = log.subarray(log.indexOf('\n') + 1);

function projectWith(dir: string, copies: number, memory?: string) {
  mw('init', dir, '--template', 'clickstream');
  if (memory) appendFileSync(join(dir, 'mw.yaml'), `memory: ${memory}\n`);
  const csv = join(dir, 'data/clicks.csv');
  writeFileSync(csv, log);
  for (let copy = 1; copy < copies; copy++) appendFileSync(csv, body);
  const load: Contender = {
    name: `mw, ${copies} copies`,
    prepare: () => remove(join(dir, 'warehouse')),
    run: () => {
      const finished = mw('build', '-p', dir, '--select', 'raw.events', '--json');
      assert.match(finished.stdout, new RegExp(`"rows": ${copies * ROWS}\\b`));
      return finished;
    },
  };
  return { csv, load };
}

await benchmark(async (dir) => {
  const { csv, load } = projectWith(join(dir, 'plain'), 30);
  const copy = `copy (select *, make_date(year, month, day) as event_date from read_csv('${csv}'))
    to '${join(dir, 'bare')}' (format parquet, partition_by event_date)`;
  const bare = {
    name: 'DuckDB COPY',
    prepare: () => remove(join(dir, 'bare')),
    run: () => duckdb(copy),
  };
  printRatio(...(await race('Loading 5M rows', [load, bare])), 2);

  const sizes = [
    projectWith(join(dir, 'large'), 300, '1GB').load,
    projectWith(join(dir, 'small'), 30, '1GB').load,
  ] as const;
  printRatio(
    ...(await race('Ten times the rows, with memory: 1GB', sizes, { rounds: 3, warmUp: false })),
  );
});
