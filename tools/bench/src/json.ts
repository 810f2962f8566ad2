/** Loading JSON, against DuckDB's own `read_json` into Parquet. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { benchmark, printRatio, race, realData, remove, type Contender } from './harness.js';
import { duckdb, mw } from './processes.js';

const EVENTS = 8056;
const logs = realData('sparkify/log_data');
const log = readdirSync(logs, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.json'))
  .map((name) => `${readFileSync(join(logs, name), 'utf8').trim()}\n`)
  .join('');

function load(name: string, dir: string, table: string, rows: number): Contender {
  return {
    name,
    prepare: () => remove(join(dir, 'warehouse')),
    run: () => {
      const finished = mw('build', '-p', dir, '--select', table, '--json');
      assert.match(finished.stdout, new RegExp(`"rows": ${rows}\\b`));
      return finished;
    },
  };
}

function bare(dir: string, folder: string): Contender {
  const sql = `copy (from read_json('${join(dir, 'data', folder)}/**/*.json')) to '${join(dir, 'bare.parquet')}'`;
  return { name: 'DuckDB read_json', run: () => duckdb(sql) };
}

/** A project whose event log is one file of about this size. */
function withLog(dir: string, gigabytes: number, memory?: string): Contender {
  mw('init', dir, '--template', 'sparkify');
  if (memory) appendFileSync(join(dir, 'mw.yaml'), `memory: ${memory}\n`);
  mkdirSync(join(dir, 'data/log_data'));
  const copies = Math.ceil((gigabytes * 1e9) / log.length);
  for (let n = 0; n < copies; n++) appendFileSync(join(dir, 'data/log_data/events.json'), log);
  return load(`mw, ${gigabytes} GB`, dir, 'staging.events', copies * EVENTS);
}

await benchmark(async (dir) => {
  const events = withLog(dir, 1);
  execFileSync('tar', ['xzf', realData('sparkify/song_data.tar.gz'), '-C', join(dir, 'data')]);
  const songs = load('mw', dir, 'staging.songs', 14_896);
  printRatio(
    ...(await race('14,896 files of one song', [songs, bare(dir, 'song_data')], {
      rounds: 3,
      warmUp: false,
    })),
    2,
  );
  printRatio(
    ...(await race('1 GB of JSON Lines', [events, bare(dir, 'log_data')], {
      rounds: 3,
      warmUp: false,
    })),
    2,
  );

  const sizes = [
    withLog(join(dir, 'large'), 5, '500MB'),
    withLog(join(dir, 'small'), 0.5, '500MB'),
  ] as const;
  printRatio(
    ...(await race('Ten times the input, with memory: 500MB', sizes, { rounds: 1, warmUp: false })),
  );
});
