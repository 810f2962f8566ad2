import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { setUp } from './support.js';

const BIN = fileURLToPath(new URL('../../../apps/runner/bin/mw.js', import.meta.url));
const SEEDS = Array.from({ length: Number(process.env.MW_RUNS ?? 1) }, (_, n) => n + 1);
const ROUNDS = 9;

const SCHEMA = `create table orders (id bigint primary key, total int, note text);
  create table items (order_id bigint, line int, amount int, primary key (order_id, line));`;

const DUMPS = {
  orders: 'select id, total, note from $ order by id',
  items: 'select order_id, line, amount from $ order by order_id, line',
};

/** Orders whose total is not the sum of their items, and items with no order. */
const DISAGREEMENTS = `from app.orders
  full join (select order_id as id, sum(amount) as amount from app.items group by all) using (id)
  where total is distinct from amount`;

function randomOf(seed) {
  let state = seed * 7919;
  return (below) => (state = (state * 48271) % 2147483647) % below;
}

/** Makes transactions that keep each order's total right. A lane has its own keys, so none waits. */
function laneOf(random, firstId) {
  const live = [];
  let next = firstId;
  const note = () => {
    // PostgreSQL keeps a long note that it can't compress out of its row, and out of the log.
    const long = () => Array.from({ length: 900 }, () => random(1e6).toString(36)).join('');
    return [() => 'null', () => `''`, () => `'é\t\n${random(99)}'`, () => `'${long()}'`][
      random(4)
    ]();
  };
  const statements = () => {
    const kind = live.length < 8 ? 0 : random(12);
    const place = random(live.length || 1);
    const id = live[place];
    const amount = random(100);
    if (kind < 4) {
      live.push(++next);
      return `insert into orders values (${next}, ${amount + 1}, ${note()});
        insert into items values (${next}, 1, ${amount}), (${next}, 2, 1);`;
    }
    if (kind < 8)
      return `update orders set total = total + ${amount} where id = ${id};
        update items set amount = amount + ${amount} where order_id = ${id} and line = 1;`;
    if (kind < 9) return `update orders set note = ${note()} where id = ${id};`;
    if (kind < 10) {
      live[place] = ++next;
      return `update orders set id = ${next}, note = ${note()} where id = ${id};
        update items set order_id = ${next} where order_id = ${id};`;
    }
    live.splice(place, 1);
    return `delete from orders where id = ${id}; delete from items where order_id = ${id};`;
  };
  return () => Array.from({ length: 1 + random(3) }, statements).join('\n');
}

const WAYS = [
  ['postgres', 'snapshot'],
  ['postgres', 'replication'],
  ['mysql', 'snapshot'],
  ['sqlite', 'snapshot'],
];

test.each(WAYS.flatMap((way) => SEEDS.map((seed) => [...way, seed])))(
  '%s by %s equals its dump, after late commits and killed builds (seed %i)',
  async (kind, sync, seed) => {
    const random = randomOf(seed);
    const app = await setUp(kind, SCHEMA);
    if (kind === 'postgres') await app.sql('create publication mw for table orders, items');
    const late = await app.connect();
    // Under repeatable read, InnoDB also locks the gaps between the lanes.
    if (kind === 'mysql')
      for (const sql of [app.sql, late])
        await sql('set session transaction isolation level read committed');
    const prompt = laneOf(random, 0);
    const slow = laneOf(random, 1_000_000);
    const commit = () => app.sql(`begin; ${prompt()} commit`);
    for (let n = 0; n < 40; n++) await commit();
    // So many writes go on during a build that most of the rows may go before the next.
    await app.add('orders', 'app.orders', { sync, history: true, on_change: 'replace' });
    await app.add('items', 'app.items', { sync, on_change: 'replace' });

    /** Builds in another process while transactions commit. SQLite has one writer at a time. */
    const buildAmidWrites = async ({ killAfter = Infinity, isBlocked = false }) => {
      const since = performance.now();
      const child = spawn(process.execPath, [BIN, 'build'], { cwd: app.dir, stdio: 'ignore' });
      const ended = once(child, 'exit');
      while (child.exitCode === null && child.signalCode === null) {
        if (performance.now() - since > killAfter) child.kill('SIGKILL');
        if (!isBlocked) await commit();
        await setTimeout(15);
      }
      const [code] = await ended;
      if (killAfter === Infinity) expect(code).toBe(0);
      return performance.now() - since;
    };
    const expectEqualToDump = async () => {
      for (const [table, dump] of Object.entries(DUMPS)) {
        const theirs = await app.sql(dump.replace('$', table));
        const asText = theirs.map((row) => row.map((value) => value?.toString() ?? null));
        expect(await app.rows(dump.replace('$', `app.${table}`))).toEqual(asText);
      }
    };

    await buildAmidWrites({ killAfter: 300 + random(700) });
    let usual = await buildAmidWrites({});
    for (let round = 0; round < ROUNDS; round++) {
      await app.sql('begin; delete from items where order_id = 1; rollback');
      await late(`begin; ${slow()}`);
      const isBlocked = kind === 'sqlite';
      if (round % 3 === 0) usual = await buildAmidWrites({ isBlocked });
      else await buildAmidWrites({ isBlocked, killAfter: (usual * (45 + random(55))) / 100 });
      expect(await app.rows(DISAGREEMENTS)).toEqual([]);
      await late('commit');
      await commit();
      if (round % 3 !== 2) continue;
      expect(await app.build()).not.toContain('new snapshot');
      await expectEqualToDump();
    }
    const current = 'select id, total, note from app.orders_history where valid_to is null';
    expect(await app.rows(`${current} order by id`)).toEqual(
      await app.rows('from app.orders order by id'),
    );
    if (sync === 'replication') expect(await app.slots()).toHaveLength(1);
  },
);
