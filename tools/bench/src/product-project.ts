/** The product template on generated data, and the changes that the benchmark makes to it. */
import { createHash } from 'node:crypto';
import { copyFileSync, linkSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { duckdb, mw } from './processes.js';

const GENERATOR = fileURLToPath(new URL('../../../libs/samples/src', import.meta.url));

/** Brings a folder of generated data up to this many days. */
export function generate(output: string, days: number, events: number): void {
  mw('generate', 'product', '--output', output, '--days', `${days}`, '--events', `${events}`);
}

/** Starts a project. Its data is generated once, and kept in the system's temporary folder. */
export function productProject(dir: string, days: number, events: number): void {
  const cache = join(tmpdir(), 'mw-bench-cache', `product-${days}x${events}-${generatorHash()}`);
  console.log(`The generated data is kept in ${cache}`);
  generate(cache, days, events);
  mw('init', dir, '--template', 'product');
  mkdirSync(join(dir, 'data/events'));
  // A later day overwrites these three, and no file of events.
  for (const name of ['manifest.json', 'users.csv', 'subscriptions.csv'])
    copyFileSync(join(cache, name), join(dir, 'data', name));
  for (const name of readdirSync(join(cache, 'events')))
    linkSync(join(cache, 'events', name), join(dir, 'data/events', name));
}

function generatorHash(): string {
  const hash = createHash('sha256');
  for (const name of readdirSync(GENERATOR, { recursive: true, encoding: 'utf8' }).sort())
    if (name.endsWith('.ts')) hash.update(readFileSync(join(GENERATOR, name)));
  return hash.digest('hex').slice(0, 8);
}

/** Adds a late event to four in five sessions, and so to most devices and users, on every day. */
export function backfill(dir: string): void {
  const sessions = join(dir, 'sessions.parquet');
  const chosen = 'from core.sessions where hash(session_id) % 5 > 0';
  mw('query', chosen, '--output', sessions, '-p', dir);
  duckdb(`set TimeZone = 'UTC';
    copy (
      select session_id || '-late' as id, anonymous_id, user_id, ended_at + interval 1 minute as ts,
        max(ended_at) over () + interval 1 hour as received_at, 'project_created' as name
      from '${sessions}'
    ) to '${join(dir, 'data/events/backfill.jsonl')}' (format json)`);
}

/** Each table's number of rows and the sum of their hashes. */
export function fingerprints(dir: string, warehouse: string): string {
  const flags = ['-p', dir, '--warehouse', warehouse];
  const { tables } = JSON.parse(mw('tables', '--json', ...flags).stdout) as {
    tables: { name: string }[];
  };
  const selects = tables.map(
    ({ name }) => `select '${name}' as name, count(*) as rows, sum(hash(t)) as hash from ${name} t`,
  );
  return mw('query', `${selects.join(' union all ')} order by name`, '--format', 'csv', ...flags)
    .stdout;
}
