import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { DATABASE_STATE } from '@mw/etl/internal';
import { Warehouse } from '@mw/partitioned-store/internal';
import { contents, folder } from '#testing/files';
import { openProject } from '../src/index.js';

const database = 'app #1?.db';
const USERS = { from: 'users', columns: { id: 'integer', plan: 'text' } };
const SCHEMA = `create table users (id integer primary key, plan text, secret text);
  insert into users values (1, 'free', 'x'), (2, 'free', 'y'), (3, 'pro', 'z')`;

async function setUp(schema: string, sources: Record<string, object> = {}) {
  const dir = folder();
  const live = new Sqlite(join(dir, database));
  onTestFinished(() => void live.close());
  live.exec(`pragma journal_mode = wal; ${schema}`);
  const declare = (all: Record<string, object>) => {
    const entries = Object.entries(all).map(([name, keys]) => [name, { database, ...keys }]);
    writeFileSync(join(dir, 'mw.yaml'), stringify({ sources: Object.fromEntries(entries) }));
  };
  declare(sources);
  const project = await openProject(dir);
  const build = async (options = {}) => (await project.build(options)).tables;
  const rows = async (sql: string) =>
    (await project.query(`select columns(*)::varchar from (${sql})`)).rows.map(Object.values);
  return { dir, live, declare, project, build, rows };
}

test('each build stores what differs, and reads only the declared columns', async () => {
  const { dir, live, project, build, rows } = await setUp(SCHEMA, {
    'app.users': { ...USERS, history: true },
  });
  mkdirSync(join(dir, 'models/marts'), { recursive: true });
  writeFileSync(
    join(dir, 'models/marts/plans.sql'),
    'select plan, count(*) n from app.users group by 1',
  );
  const [first] = await build();
  expect(first.notes).toEqual(['users has 1 column, not declared and so not read: secret']);

  live.exec(`update users set plan = 'pro' where id = 1; delete from users where id = 2;
    insert into users values (4, '', 'w'); update users set secret = 'v'`);
  const reason = '1 row inserted, 1 updated, 1 deleted';
  expect((await project.plan()).tables[0]).toMatchObject({ status: 'stale', reason });
  expect((await build())[0]).toMatchObject({ status: 'built', reason, rows: 3 });
  expect(await rows('from marts.plans order by plan')).toEqual([
    ['', '1'],
    ['pro', '2'],
  ]);
  expect((await build()).map(({ status }) => status)).toEqual(['fresh', 'fresh', 'fresh']);
  await build({ full: true });
  expect(await rows('select count(*), count(valid_to) from app.users_history')).toEqual([
    ['5', '2'],
  ]);
  expect((await project.overview()).tables.map(({ name }) => name)).toContain('app.users');
});

test('add chooses types that hold every value, and they arrive exact', async () => {
  const { project, build, rows } = await setUp(`
    create table "odd ""one""" (id integer primary key, big int, mixed int, ratio real, price decimal(9,2),
      "Is On" boolean, createdAt datetime, words text, data blob, untyped);
    insert into "odd ""one""" values
      (1, 9223372036854775807, 'n/a', 0.1 + 0.2, 1.5, 1, '2026-03-01T10:00:00.000001+02:00',
        'a' || char(9, 10, 13, 0) || '\\N', x'00ff', x'01'),
      (2, null, 7, 1e300, null, 0, null, '', x'', null)`);
  const added = await project.addDatabase({
    database,
    from: 'odd "one"',
    table: 'app.odd',
    partition: 'createdAt',
  });
  expect(added.source).toMatchObject({ key: ['id'], partition: 'day' });
  expect((await build())[0].error).toBeUndefined();
  const read = await rows('select * exclude (id) from app.odd order by id');
  expect(read).toEqual([
    // prettier-ignore
    ['9223372036854775807', 'n/a', '0.30000000000000004', '1.50', 'true', '2026-03-01 08:00:00.000001+00',
      'a\t\n\r\0\\N', '\\x00\\xFF', '\\x01', '2026-03-01'],
    [null, '7', '1e+300', null, 'false', null, '', '', null, null],
  ]);
});

test('a value that does not fit is a reject', async () => {
  const source = { from: 't', key: 'id', columns: { id: 'integer', n: 'integer', s: 'text' } };
  const { declare, build, rows } = await setUp(
    `create table t (id, n, s); insert into t values (1, 1, 'a'), (2, 1.5, 'b'), (3, 3, x'00'),
      (4, 4, cast(x'ff' as text)), (null, 5, 'e')`,
    { 'app.t': source },
  );
  const [{ error }] = await build();
  expect(error.message).toMatch(/4 of 5 rows rejected[^]*id=2: column n: .* integer: 1\.5/);
  declare({ 'app.t': { ...source, max_rejects: 4 } });
  await build();
  expect(await rows('from app.t')).toEqual([['1', '1', 'a']]);
  const rejected = await rows('select column_name from app.t_rejects order by 1');
  expect(rejected.flat()).toEqual(['id', 'n', 's', 's']);
});

test('an erased reject is counted as erased', async () => {
  const { project, build } = await setUp(
    `create table t (id integer primary key, email, n); insert into t values (1, 'ann', 'x'), (2, 'bo', 2)`,
    {
      'app.t': {
        from: 't',
        max_rejects: 1,
        columns: { id: 'integer', email: 'text', n: 'integer' },
      },
    },
  );
  expect((await build())[0].notes).toEqual(['1 row rejected; see app.t_rejects']);
  await project.erase({ email: 'ann' }, { apply: true });
  expect((await build())[0].notes).toEqual(['1 erased row left out']);
});

test('the log and a diff tell of a change that a check held back', async () => {
  const { live, declare, project, build } = await setUp(SCHEMA, {
    'app.users': { ...USERS, checks: [{ expect: "plan <> 'gold'" }] },
  });
  await build();
  live.exec(`update users set plan = 'gold' where id = 1`);
  expect((await build())[0].error.code).toBe('CHECK_FAILED');
  declare({ 'app.users': USERS });
  await build();
  const [{ tables }] = await project.log({ limit: 1 });
  expect(tables).toMatchObject([{ causes: ['its database changed'], pending: true }]);
  expect((await project.diff({ since: 1 })).tables).toMatchObject([
    { name: 'app.users', added: 0, removed: 0, changed: 1 },
  ]);
});

test('files do not take the place of a table that follows a slot', async () => {
  const { dir, project, build } = await setUp(SCHEMA, { 'app.users': USERS });
  await build();
  const warehouse = await Warehouse.openToWrite(project.warehouse);
  const table = await warehouse.latest('app.users');
  const log = { slot: 'mw_a_b', position: '0/1', version: '' };
  const state = { ...table.state, ...DATABASE_STATE.write({ ...DATABASE_STATE.read(table), log }) };
  await warehouse.save('app.users', table, { ...table, state });
  writeFileSync(join(dir, 'users.csv'), 'id\n1\n');
  writeFileSync(join(dir, 'mw.yaml'), 'sources: { app.users: { files: users.csv } }');
  expect((await build())[0].error.message).toContain('follows a replication slot');
});

test.each([
  ['EMPTIED', 'delete from users where id > 1'],
  ['MISSING_COLUMN', 'alter table users drop plan'],
  ['UNKNOWN_TABLE', 'drop table users'],
  [
    'REPEATED_KEY',
    `alter table users rename to old; create view users as select 1 id, plan from old`,
  ],
])('%s changes no table of the database', async (code, sql) => {
  const { live, build, rows } = await setUp(`${SCHEMA}; create table orders (id int primary key)`, {
    'app.orders': { from: 'orders', columns: { id: 'integer' } },
    'app.users': { ...USERS, key: ['id'] },
  });
  await build();
  live.exec(`insert into orders values (1); ${sql}`);
  const [orders, users] = await build();
  expect(users.error).toMatchObject({ code, place: { file: 'mw.yaml' } });
  expect(orders.error.message).toContain('read together with app.users');
  const counts = 'select (select count(*) from app.users), (select count(*) from app.orders)';
  expect(await rows(counts)).toEqual([['3', '0']]);
  expect((await build({ select: ['app.orders'] }))[0].rows).toBe(1);
});

test('on_change: replace lets a snapshot remove most rows', async () => {
  const { live, declare, build } = await setUp(SCHEMA, { 'app.users': USERS });
  await build();
  live.exec('delete from users');
  expect((await build())[0].error.hint).toContain('on_change: replace');
  declare({ 'app.users': { ...USERS, on_change: 'replace' } });
  expect((await build())[0]).toMatchObject({ status: 'built', rows: 0 });
});

test('a build neither creates nor changes the file', async () => {
  const { dir, declare, build } = await setUp(SCHEMA, { 'app.users': USERS });
  const bytes = () => ['', '-wal'].map((end) => readFileSync(join(dir, database + end), 'hex'));
  const before = bytes();
  expect((await build())[0].rows).toBe(3);
  expect(bytes()).toEqual(before);
  declare({ 'app.users': { ...USERS, database: 'other.db' } });
  expect((await build())[0].error.message).toContain('no SQLite file');
  expect(existsSync(join(dir, 'other.db'))).toBe(false);
});

test.each([
  ['postgres://me:hunter2@127.0.0.1:1/app?sslmod=require', 'Did you mean sslmode?'],
  ['postgres://me:hunter2#x@127.0.0.1:1/app', "can't be read"],
  ['postgres://me:1/hunter2@127.0.0.1:1/app', "can't be read"],
  ['oracle://me:hunter2@127.0.0.1:1/app', 'must start with'],
  ['host=127.0.0.1 password=hunter2', 'no SQLite file'],
  ['${MW_NO_SUCH_URL}', 'MW_NO_SUCH_URL is not set'],
])('the bad address %s is refused without its password', async (url, problem) => {
  const { build } = await setUp(SCHEMA, { 'app.users': { ...USERS, database: url } });
  const [{ error }] = await build();
  expect(error.message).toContain(problem);
  expect(error.message).not.toContain('hunter2');
});

test('nothing from the environment is shown or stored', async () => {
  vi.stubEnv('MW_TABLE', 'hidden_name');
  vi.stubEnv('MW_SALT', 'hidden_salt');
  onTestFinished(() => void vi.unstubAllEnvs());
  const code = { type: 'integer', sql: "'${MW_SALT}' || id" };
  const { project, build, rows } = await setUp(
    `${SCHEMA}; alter table users rename to hidden_name`,
    {
      'app.users': { from: '${MW_TABLE}', columns: { id: 'integer', code }, max_rejects: 3 },
    },
  );
  const shown = [await build(), await rows('from app.users_rejects'), contents(project.warehouse)];
  expect(shown[1]).toHaveLength(3);
  expect(JSON.stringify(shown)).not.toContain('hidden_');
});

test('a misspelt key is named with its line', async () => {
  const opening = setUp(SCHEMA, { 'app.users': { ...USERS, synk: 'snapshot' } });
  await expect(opening).rejects.toThrow(/mw.yaml:8: .*Did you mean sync/);
});
