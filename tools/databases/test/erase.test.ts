import { expect, test } from 'vitest';
import { filesWith, setUp } from './support.js';

const EMAIL = 'ada@example.com';

test.each(['snapshot', 'replication'])('an erased person stays out, by %s', async (sync) => {
  const app = await setUp(
    'postgres',
    `create table users (id int primary key, email text, score numeric);
    insert into users values (1, '${EMAIL}', 1), (2, 'b', 2), (3, '${EMAIL}', 0.5), (4, 'd', 4);
    create publication mw for table users`,
  );
  const columns = { id: 'integer', email: 'text', score: 'integer' };
  app.declare({ 'app.users': { from: 'users', sync, history: true, max_rejects: 1, columns } });
  await app.build();

  // Erasing needs no connection.
  app.useUrl(undefined);
  await app.project.erase({ email: EMAIL }, { apply: true });
  app.useUrl(app.url);
  await app.sql('update users set score = score + 1');
  for (const full of [false, true]) {
    expect(await app.build({ full })).toContain('erased');
    expect(await app.rows('select id, score from app.users order by id')).toEqual([
      ['2', '3'],
      ['4', '5'],
    ]);
    expect(await app.rows('from app.users_history where id in (1, 3)')).toEqual([]);
    expect(await app.rows('from app.users_rejects')).toEqual([]);
    expect(filesWith(app.project.warehouse, EMAIL)).toEqual([]);
  }
});
