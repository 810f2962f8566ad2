import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { append, openTable } from '@mw/partitioned-store';
import { openProject } from '@mw/project';
import { expect, test } from 'vitest';
import { filesWith, PASSWORD, setUp } from './support.js';

const SCHEMA = `create table users (id int primary key, plan text, bio text);
  alter table users alter bio set storage external;
  create table orders (id int primary key, total numeric);
  insert into users select n, 'free', repeat(n::text, 9000) from generate_series(1, 4) n;
  insert into orders values (1, 10);`;

const sync = 'replication';
const USERS = { from: 'users', sync, columns: { id: 'integer', plan: 'text', bio: 'text' } };
const ORDERS = { from: 'orders', sync, columns: { id: 'integer', total: 'decimal(9,2)' } };

async function replicated(sources: object = { 'app.users': USERS, 'app.orders': ORDERS }) {
  const app = await setUp('postgres', `${SCHEMA} create publication mw for table users, orders`);
  app.declare(sources);
  await app.build();
  const users = `select id::text, plan, md5(bio)`;
  const expectSameUsers = async () =>
    expect(await app.rows(`${users} from app.users order by 1`)).toEqual(
      await app.sql(`${users} from users order by 1`),
    );
  return { ...app, expectSameUsers };
}

test('it prints the SQL that the user must run, and makes no slot until then', async () => {
  const app = await setUp('postgres', `${SCHEMA} alter table users replica identity nothing`);
  app.declare({ 'app.users': USERS, 'app.orders': ORDERS });
  for (const sql of ['replica identity full', 'create publication', 'add table']) {
    const { tables } = await app.project.build();
    const { hint } = tables.find(({ error }) => error?.code === 'NO_REPLICATION').error;
    expect(hint).toContain(sql);
    expect(await app.slots()).toEqual([]);
    await app.sql(hint.split('\n').at(-1));
  }
  expect(await app.build()).toMatch(/slot mw_\w+ holds back [\d.]+ \w+ of log/);
  expect(await app.slots()).toHaveLength(1);
  expect(filesWith(app.dir, PASSWORD)).toEqual([]);
});

test('a user needs only to replicate, and to read the declared columns', async () => {
  const app = await setUp('postgres', `${SCHEMA} create publication mw for table users`);
  const url = new URL(app.url);
  url.username = `${url.pathname.slice(1)}_reader`;
  await app.sql(`create user ${url.username} replication password '${PASSWORD}';
    grant select (id, plan) on users to ${url.username}`);
  app.useUrl(url.href);
  app.declare({ 'app.users': { ...USERS, columns: { id: 'integer', plan: 'text' } } });
  await app.build();
  await app.sql('delete from users where id = 1');
  expect(await app.build()).toContain('1 row deleted');
});

test('an update keeps the large values that the log leaves out', async () => {
  const app = await replicated();
  await app.sql(`update users set plan = 'pro' where id < 3; update users set bio = null where id = 2;
    insert into users values (5, 'new', repeat('x', 9000)); update users set plan = 'old' where id = 5;
    delete from users where id = 4`);
  const said = await app.build();
  expect(said).toContain('1 row inserted, 2 updated, 1 deleted');
  expect(said).not.toContain('snapshot');
  await app.expectSameUsers();

  await app.sql('update users set id = 9 where id = 1');
  expect(await app.build()).toContain('the log lacks a value');
  await app.expectSameUsers();
});

test('a truncate removes the rows before it, and needs no permission', async () => {
  const app = await replicated();
  await app.sql(`update users set plan = 'x'; truncate users; insert into users values (7, 'pro')`);
  expect(await app.build()).not.toContain('snapshot');
  await app.expectSameUsers();
});

test('a build with no changes makes no release, unless it frees some log', async () => {
  const app = await replicated();
  const { release } = await app.project.build();
  await app.sql(`select pg_logical_emit_message(true, 'other', 'a few bytes')`);
  expect((await app.project.build()).release).toBe(release);
  const before = await app.slots();
  await app.sql('create table other as select generate_series(1, 5000)');
  await app.build();
  expect(await app.slots()).not.toEqual(before);
});

test('a row moves into the rejects and out again', async () => {
  const app = await replicated({ 'app.orders': { ...ORDERS, max_rejects: 2 } });
  const ids = () =>
    app.rows(`select (select list(id order by id) from app.orders),
      (select list(raw ->> 'id' order by raw) from app.orders_rejects)`);
  await app.sql('update orders set total = 0.001; insert into orders values (2, 0.002), (3, 3)');
  await app.build();
  expect(await ids()).toEqual([['[3]', '[1, 2]']]);
  await app.sql('update orders set total = 1 where id = 1');
  await app.build();
  expect(await ids()).toEqual([['[1, 3]', '[2]']]);
});

test.each([
  [
    'was lost',
    `update users set plan = 'a'; commit; select pg_drop_replication_slot(slot_name)
      from pg_replication_slots where database = current_database()`,
  ],
  ['changed', 'alter table users alter plan type text using upper(plan)'],
  [
    'changed',
    `alter publication mw drop table users; commit; update users set plan = 'a'; commit;
      alter publication mw add table users`,
  ],
  [
    'changed',
    `drop publication mw; commit; update users set plan = 'a'; commit;
      create publication mw for table users, orders`,
  ],
])('changes that the slot lacks lead to a new snapshot (%#)', async (why, sql) => {
  const app = await replicated();
  await app.sql(sql);
  expect(await app.build()).toMatch(new RegExp(`a new snapshot, because .* ${why}`));
  await app.expectSameUsers();
  await app.sql(`update users set plan = 'b' where id = 1`);
  expect(await app.build()).not.toContain('snapshot');
  await app.expectSameUsers();
});

test('a copy of the warehouse that moves the slot costs a snapshot, and no change', async () => {
  const app = await replicated();
  const copy = join(app.dir, 'copy');
  cpSync(app.project.warehouse, copy, { recursive: true });
  await app.sql(`update users set plan = 'a'`);
  expect((await (await openProject(app.dir, { warehouse: copy })).build()).ok).toBe(true);
  expect(await app.build()).toContain('has moved past');
  await app.expectSameUsers();
  expect(await app.slots()).toHaveLength(1);
});

test('a restore leads to a new snapshot, and upkeep does not', async () => {
  const app = await replicated();
  await app.sql(`update users set plan = 'a' where id = 1; insert into users values (5)`);
  await app.build();
  await app.project.restore('app.users', { version: 0 });
  expect(await app.build()).toContain('a new snapshot');
  await app.expectSameUsers();

  await app.sql('insert into users values (6)');
  await app.build();
  await app.project.compact();
  await app.project.vacuum({ apply: true, keep: '0' });
  await app.sql('delete from users where id = 5');
  expect(await app.build()).not.toContain('snapshot');
  await app.expectSameUsers();
});

test("another writer's rows lead to a new snapshot", async () => {
  const app = await replicated();
  const table = await openTable(join(app.project.warehouse, 'app/users'));
  await append(table, [{ id: 99n, plan: 'stray', bio: null }]);
  expect(await app.build()).toContain('another writer');
  await app.expectSameUsers();
});

test('the slot waits for a table that is not selected, and for a load that fails', async () => {
  const app = await replicated();
  await app.sql(`update users set plan = 'a'; update orders set total = 0.001`);
  await app.failure();
  expect(await app.rows('select distinct plan from app.users')).toEqual([['free']]);
  await app.sql('update orders set total = 5');
  await app.build({ select: ['app.orders'] });
  expect(await app.build()).not.toContain('snapshot');
  await app.expectSameUsers();
});

test('a plan and a branch leave the slot alone', async () => {
  const app = await replicated();
  const before = await app.slots();
  await app.sql(`update users set plan = 'a' where id = 1`);
  const { tables } = await app.project.plan();
  expect(tables.find(({ name }) => name === 'app.users').reason).toBe('1 row updated');
  await app.project.plan({ full: true });

  const columns = { id: 'integer', plan: 'text' };
  app.declare({ 'app.users': { ...USERS, columns }, 'app.orders': ORDERS });
  await app.build({ branch: 'slim' });
  expect(await app.rows('from app.users where id = 1', { branch: 'slim' })).toEqual([['1', 'a']]);
  expect(await app.slots()).toEqual(before);
});

test('--full and a new table keep the history, and the one slot', async () => {
  const users = { ...USERS, history: true };
  const app = await replicated({ 'app.users': users });
  mkdirSync(join(app.dir, 'models/marts'), { recursive: true });
  const model = 'select plan, count(*) as n from app.users group by plan';
  writeFileSync(join(app.dir, 'models/marts/plans.sql'), model);
  await app.sql(`update users set plan = 'a' where id = 1`);
  app.declare({ 'app.users': users, 'app.orders': ORDERS });
  await app.build();
  await app.sql(`update users set plan = 'b' where id = 1`);
  await app.build({ full: true });
  const spans = 'select plan from app.users_history where id = 1 order by valid_from';
  expect((await app.rows(spans)).flat()).toEqual(['free', 'a', 'b']);
  expect((await app.project.verify()).ok).toBe(true);
  expect(await app.slots()).toHaveLength(1);
});

test('a partitioned table follows its partitions', async () => {
  const app = await setUp(
    'postgres',
    `create table t (id int primary key) partition by range (id);
    create table low partition of t for values from (0) to (10);
    create table high partition of t for values from (10) to (20);
    create publication mw for table t with (publish_via_partition_root = true)`,
  );
  await app.add('t', 'app.t', { sync });
  await app.build();
  await app.sql('insert into t values (1), (2), (3); update t set id = 11 where id = 1');
  expect(await app.build()).not.toContain('snapshot');
  expect((await app.rows('from app.t order by id')).flat()).toEqual(['2', '3', '11']);
  await app.sql('truncate high');
  await app.build();
  expect((await app.rows('from app.t order by id')).flat()).toEqual(['2', '3']);
});

test('the slot goes with its last table', async () => {
  const app = await replicated();
  app.declare({});
  await app.project.drop('app.users');
  expect(await app.slots()).toHaveLength(1);
  const { notes } = await app.project.drop('app.orders');
  expect(notes.join()).toContain('removed the replication slot');
  expect(await app.slots()).toEqual([]);
});

test('no slot outlasts a first load that fails, or a change to snapshots', async () => {
  const app = await setUp('postgres', `${SCHEMA} create publication mw for table orders`);
  app.declare({ 'app.orders': { ...ORDERS, columns: { id: 'integer', total: 'date' } } });
  await app.failure();
  expect(await app.slots()).toEqual([]);
  app.declare({ 'app.orders': ORDERS });
  await app.build();
  app.declare({ 'app.orders': { ...ORDERS, sync: 'snapshot' } });
  await app.build();
  expect(await app.slots()).toEqual([]);
});
