import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, test } from 'vitest';
import { mw } from '#testing/command';
import { folder } from '#testing/files';

test('a SQLite table is added, planned, built and typed from the command line', () => {
  const dir = folder();
  writeFileSync(join(dir, 'mw.yaml'), '');
  mkdirSync(join(dir, 'data'));
  const database = new Sqlite(join(dir, 'data/app.db'));
  database.exec(`create table users (id integer primary key, signedUp datetime, photo blob);
    insert into users values (1, '2026-03-01 10:00:00', x'00')`);

  const flags = ['--from', 'users', '--table', 'app.users', '--history'];
  const added = mw('.', 'add', join(dir, 'data/app.db'), '-p', dir, ...flags);
  expect(added.stdout).toContain('Added app.users to mw.yaml, with the key id, from 1 row');
  expect(readFileSync(join(dir, 'mw.yaml'), 'utf8')).toContain('database: data/app.db');
  expect(mw(dir, 'build').status).toBe(0);

  database.exec('insert into users (id) values (2)');
  database.close();
  expect(mw(dir, 'plan').stdout).toContain('1 row inserted');
  expect(mw(dir, 'types').status).toBe(0);
  expect(readFileSync(join(dir, 'mw-types.ts'), 'utf8')).toMatch(/signed_up[^]*valid_to/);

  for (const more of [flags.slice(0, 2), []]) {
    const url = 'postgres://me:hunter2@127.0.0.1:1/app';
    const refused = mw(dir, 'add', url, '--table', 'app.other', ...more);
    expect(refused.status).not.toBe(0);
    expect(refused.stderr).toContain("'${DATABASE_URL}'");
    expect(refused.stderr + readFileSync(join(dir, 'mw.yaml'), 'utf8')).not.toContain('hunter2');
  }
});

test('--key and --history work for files too', () => {
  const dir = folder({ 'mw.yaml': '', 'plans.csv': 'id,plan\n1,free\n1,pro\n' });
  const added = mw(dir, 'add', 'plans.csv', '--table', 'raw.plans', '--key', 'id', '--history');
  expect(added.status, added.stderr).toBe(0);
  expect(mw(dir, 'build').stderr).toContain('raw.plans_history');
  expect(mw(dir, 'query', 'select plan from raw.plans', '--format', 'csv').stdout).toBe(
    'plan\npro\n',
  );
});
