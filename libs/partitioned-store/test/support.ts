import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { inspect, promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { folder } from '#testing/files';
import { Engine, type EngineOptions } from '../src/duckdb/index.js';
import { createTable, DiskStorage, MemoryStorage, scan, type Storage } from '../src/index.js';
import { parseLogged } from '../src/types/scalar.js';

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

export async function rowsOf(table, options = {}) {
  const rows = [];
  for await (const row of scan(table, options)) rows.push(row);
  return rows;
}

/** A table's rows, once the scan and DuckDB are seen to agree on them. */
export async function sameRows(session, table) {
  const rows = await rowsOf(table);
  // DuckDB's results show a timestamp in the engine's zone.
  const asMicros = (text) => `${parseLogged('timestamp', text)} ${/(Z|[+-]\d\d:\d\d)$/.test(text)}`;
  const texts = (list) =>
    list
      .map((row) =>
        inspect(row, { depth: null, compact: false }).replace(/\d{4}-\d\d-\d\dT[^']+/g, asMicros),
      )
      .sort();
  expect(texts(await read(session, table, 'from t'))).toEqual(texts(rows));
  return rows;
}

export const columnsOf = (types) => Object.entries(types).map(([name, type]) => ({ name, type }));

/** An empty table of `day` and `n`, partitioned by `day`. */
export function dailyTable(place: string | Storage = folder()) {
  return createTable(place, {
    columns: columnsOf({ day: 'integer', n: 'integer' }),
    partitionBy: ['day'],
  });
}

/** Each kind of storage, for `describe.each`. `other` gives another machine's view of the same files. */
export const storages = [
  { kind: 'disk', make: () => new DiskStorage(folder()), other: (storage) => storage },
  {
    kind: 'memory',
    make: () => new MemoryStorage(folder()),
    other: (storage) => storage.withFolder(folder()),
  },
];

/** The paths of all the files under a folder of a storage, sorted. */
export const storedPaths = async (storage: Storage, under = '') =>
  (await storage.listFiles(under)).map(({ path }) => path).sort();

export const numbers = async (table) =>
  (await rowsOf(table)).map(({ n }) => n).sort((a, b) => a - b);

export const logFile = (dir: string, version: number, ending = 'json') =>
  join(dir, '_delta_log', `${String(version).padStart(20, '0')}.${ending}`);

/** Runs a module in a process of its own, with the built library as `store` and `internal`. */
export async function inProcess(code: string, shell = '') {
  const entry = (name) => JSON.stringify(new URL(`../dist/${name}.js`, import.meta.url).href);
  const script = `import * as store from ${entry('index')};
    import * as internal from ${entry('internal')};\n${code}`;
  const args = [
    '-c',
    `${shell}\nexec "$@"`,
    'sh',
    process.execPath,
    '--input-type=module',
    '-e',
    script,
  ];
  return (await promisify(execFile)('sh', args)).stdout.trim();
}
