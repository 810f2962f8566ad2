import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { filesWith, PASSWORD, setUp } from './support.js';

const SCHEMA = `create table t (id int primary key, v text); insert into t values (1, 'a'), (2, 'b')`;
const T = { from: 't', columns: { id: 'integer', v: 'text' } };

/** The same database, through a proxy on loopback. `change` sees what the server sends. */
async function proxied(url, change) {
  const target = new URL(url);
  const port = Number(target.port);
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
    let sent = 0;
    client.pipe(upstream);
    upstream.on('data', (bytes) => {
      const changed = change(bytes, sent);
      sent += bytes.length;
      if (changed) client.write(changed);
      else client.end();
    });
    for (const socket of [client, upstream])
      socket.on('error', () => undefined).on('close', () => client.destroy() && upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  target.port = server.address().port;
  return target.href;
}

/** A stand-in on loopback for a server that has no TLS. */
const WITHOUT_TLS = {
  async postgres(url) {
    const target = new URL(url);
    const port = Number(target.port);
    const server = createServer((client) => {
      client.on('error', () => undefined);
      client.once('data', (first) => {
        const asksForTls = first.length === 8;
        if (asksForTls) return void client.end('N');
        const upstream = connect(port, '127.0.0.1').on('error', () => undefined);
        upstream.write(first);
        client.pipe(upstream).pipe(client);
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    target.port = server.address().port;
    return target.href;
  },
  mysql: (url) =>
    proxied(url, (bytes, sent) => {
      // The greeting's capabilities come 13 bytes after the server's version.
      if (sent === 0) bytes[bytes.indexOf(0, 5) + 15] &= ~0x08;
      return bytes;
    }),
};

describe.each(['postgres', 'mysql'])('%s', (kind) => {
  async function loaded() {
    const app = await setUp(kind, SCHEMA);
    app.declare({ 'app.t': T });
    await app.build();
    const expectFailure = async (code) => {
      const error = await app.failure();
      expect(error.code, error.message).toBe(code);
      expect((await app.rows('select v from app.t order by id')).flat()).toEqual(['a', 'b']);
      return error;
    };
    return { ...app, expectFailure };
  }

  test('a refused login shows no password, and none is stored', async () => {
    const app = await loaded();
    app.useUrl(app.url.replace(PASSWORD, 'not-the-one'));
    expect((await app.expectFailure('LOGIN_REFUSED')).message).not.toContain('not-the-one');
    app.declare({ 'app.t': { ...T, database: app.url } });
    await app.build();
    await app.project.overview();
    expect(filesWith(app.project.warehouse, PASSWORD)).toEqual([]);
  });

  test('a dropped column or table changes nothing, and a new column is reported', async () => {
    const app = await loaded();
    await app.sql('alter table t add extra int');
    expect(await app.build()).toContain('1 new column, not declared and so not read: extra');
    await app.sql('alter table t drop v');
    await app.expectFailure('MISSING_COLUMN');
    await app.sql('drop table t');
    await app.expectFailure('UNKNOWN_TABLE');
  });

  test('a connection that is lost half-way changes nothing', async () => {
    const app = await loaded();
    const values = Array.from({ length: 3000 }, (_, n) => `(${n + 3}, repeat('x', 1000))`);
    await app.sql(`insert into t values ${values.join()}`);
    const cut = await proxied(app.url, (bytes, sent) => sent < 1_500_000 && bytes);
    for (const mode of ['disable', 'require']) {
      app.useUrl(`${cut}?sslmode=${mode}`);
      expect((await app.expectFailure('DATABASE')).message).toContain('could not read');
    }
  });

  test('TLS follows the URL', async () => {
    const app = await loaded();
    const trusted = `sslrootcert=${process.env.MW_CERTIFICATE}`;
    const byName = app.url.replace('127.0.0.1', 'localhost');
    const plain = await WITHOUT_TLS[kind](app.url);
    for (const url of [
      `${app.url}?sslmode=require`,
      `${app.url}?sslmode=verify-full&${trusted}`,
      `${byName}?sslmode=verify-ca&${trusted}`,
      plain,
    ]) {
      app.useUrl(url);
      await app.build();
    }
    for (const [url, code, problem] of [
      [`${app.url}?sslmode=verify-full`, 'DATABASE', /self.signed/],
      [`${byName}?sslmode=verify-full&${trusted}`, 'DATABASE', /does not match/],
      [`${plain}?sslmode=require`, 'DATABASE', /does not support (SSL|secure)/],
      [`${app.url}?sslmod=require`, 'BAD_SOURCE', /Did you mean sslmode/],
    ]) {
      app.useUrl(url);
      expect((await app.expectFailure(code)).message).toMatch(problem);
    }
  });

  test('names are quoted', async () => {
    const mark = kind === 'mysql' ? '`' : '"';
    const quote = (name) => mark + name.replaceAll(mark, mark + mark) + mark;
    const table = 'Order `Items`; --?';
    const column = `it's "a" \`b\`?`;
    const app = await setUp(
      kind,
      `create table ${quote(table)} (${quote('select')} int primary key, ${quote(column)} text);
      insert into ${quote(table)} values (1, 'x')`,
    );
    await app.add(table, 'app.items');
    await app.build();
    expect(await app.rows('from app.items')).toEqual([['1', 'x']]);
  });
});

test('a view that writes is refused, since the connection only reads', async () => {
  const app = await setUp(
    'postgres',
    `create sequence ids; create view t as select nextval('ids') as id, 'a' as v`,
  );
  app.declare({ 'app.t': { ...T, key: ['id'] } });
  expect((await app.failure()).message).toContain('read-only');
});

test('channel binding is used when the URL requires it', async () => {
  const app = await setUp('postgres', SCHEMA);
  app.declare({ 'app.t': T });
  app.useUrl(`${app.url}?sslmode=require&channel_binding=require`);
  await app.build();
  app.useUrl(`${app.url}?sslmode=disable&channel_binding=require`);
  expect((await app.failure()).message).toContain('channel binding');
});
