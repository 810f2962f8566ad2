import { onTestFinished } from 'vitest';
import { Engine, type EngineOptions } from '../src/duckdb/index.js';

export async function connect(options: EngineOptions = {}, signal?: AbortSignal) {
  const engine = await Engine.open(options);
  const session = await engine.connect(signal);
  onTestFinished(async () => {
    await session.close();
    await engine.close();
  });
  return session;
}

export async function read(session, table, sql = 'from t order by all') {
  await session.expose('t', table);
  return session.rows(sql);
}
