/** Loading a PostgreSQL table, against `psql \copy` and a bare COPY. MW_ROWS sets its size. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { benchmark, printRatio, race, remove, type Contender } from './harness.js';
import { duckdb, mw } from './processes.js';

const ROWS = Number(process.env.MW_ROWS ?? 5_000_000);
const ROUNDS = Number(process.env.MW_ROUNDS ?? 3);

if (!process.env.MW_POSTGRES) throw new Error('Run this through tools/databases/with-servers.sh.');
const url = `${process.env.MW_POSTGRES}/postgres?sslmode=disable`;
process.env.DATABASE_URL = url;

function psql(sql: string): void {
  const env = { ...process.env, PGTZ: 'UTC', PGDATESTYLE: 'ISO' };
  execFileSync('psql', [url, '-X', '-q', '-v', 'ON_ERROR_STOP=1', '-c', sql], { env });
}

const COLUMNS = {
  id: 'bigint',
  user_id: 'bigint',
  status: 'text',
  amount: 'decimal(12,2)',
  paid: 'boolean',
  email: 'text',
  ship_on: 'date',
  created_at: 'timestamptz',
};

function createTable(name: string, rows: number): void {
  const columns = Object.entries(COLUMNS).map((column) => column.join(' '));
  psql(`create table ${name} (${columns.join(', ')});
    insert into ${name} select n, n * 7919 % 200000, (array['new', 'paid', 'sent'])[n % 3 + 1],
      n * 104729 % 100000 / 100.0, n % 3 > 0, 'user' || n * 7919 % 200000 || '@example.com',
      date '2025-01-01' + (n / 20000)::int, timestamptz '2025-01-01Z' + n * interval '4.000321 seconds'
    from generate_series(1::bigint, ${rows}) as n;
    alter table ${name} add primary key (id);
    alter publication mw add table ${name}`);
  psql(`vacuum (freeze, analyze) ${name}`);
}

function projectOf(dir: string, table: string, rows: number) {
  createTable(table, rows);
  mw('init', dir);
  const source = ['--from', table, '--table', 'app.orders', '--sync', 'replication'];
  mw('add', '${DATABASE_URL}', '-p', dir, ...source);
  const build = (expected: RegExp) => {
    const finished = mw('build', '-p', dir, '--json');
    assert.match(finished.stdout, new RegExp(`"rows": ${rows}\\b`));
    assert.match(finished.stdout, expected);
    return finished;
  };
  const firstLoad: Contender = {
    name: `first load, ${rows} rows`,
    prepare: () => {
      remove(join(dir, 'warehouse'));
      psql('select pg_drop_replication_slot(slot_name) from pg_replication_slots');
    },
    run: () => build(/is new/),
  };
  const replication = (name: string, where: string): Contender => ({
    name,
    prepare: () => {
      psql(`update ${table} set amount = amount + 1 where ${where}`);
    },
    run: () => build(new RegExp(`"${Math.floor(rows / 1000).toLocaleString('en')} rows updated`)),
  });
  return { firstLoad, replication };
}

await benchmark(async (dir) => {
  psql('create publication mw');
  const small = projectOf(join(dir, 'small'), 'small', Math.floor(ROWS / 10));
  const large = projectOf(join(dir, 'large'), 'large', ROWS);
  const csv = join(dir, 'orders.csv');
  const types = Object.entries(COLUMNS).map(([name, type]) => `${name}: '${type}'`);
  const bare: Contender = {
    name: 'psql \\copy, then COPY',
    run: () => {
      psql(`\\copy large to '${csv}' csv`);
      return duckdb(`copy (from read_csv('${csv}', header = false, columns = {${types.join()}}))
        to '${join(dir, 'orders.parquet')}'`);
    },
  };
  const [peer, fewer, first, newest, spread] = await race(
    `A table of ${ROWS} rows`,
    [
      bare,
      small.firstLoad,
      large.firstLoad,
      large.replication('replication, the newest 0.1%', `id > ${ROWS - Math.floor(ROWS / 1000)}`),
      large.replication('replication, every 1000th row', 'id % 1000 = 0'),
    ],
    { rounds: ROUNDS, warmUp: false },
  );
  printRatio(first, peer, 2);
  printRatio(newest, first, 0.15);
  printRatio(spread, first, 0.15);
  const growth = (first.peakMb ?? NaN) / (fewer.peakMb ?? NaN);
  console.log(`  peak memory with ten times the rows = ${growth.toFixed(2)}`);
});
