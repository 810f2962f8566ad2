/** A small project for the tests of publishing, and ways to see its warehouse as readers do. */
import { join } from 'node:path';
import { findTable, MemoryStorage, openTable, scan } from '@mw/partitioned-store';
import type { FileSet, MemoryStorageOptions, Storage } from '@mw/partitioned-store';
import { SubStorage } from '@mw/partitioned-store/internal';
import * as sql from '@mw/sql-warehouse';
import { openReleaseView } from '@mw/sql-warehouse/internal';
import { folder, write } from '#testing/files';
import { loadersOf } from '../src/sources/loaders.js';
import { openProject } from '../src/index.js';
import { readWorkspace } from '../src/workspace.js';

export const ORDERS = {
  partition: 'dt',
  max_rejects: 5,
  columns: { dt: 'date', item: 'text', n: 'integer' },
} as const;

/** A file with one order for each amount, all on one day. */
export const orders = (...amounts: (number | string)[]) =>
  `dt,item,n\n${amounts.map((n) => `2026-03-01,item ${n},${n}\n`).join('')}`;

export const checked = (check: string, select: string) =>
  `/*---\nchecks: [${check}]\n---*/\n${select}`;

export const config = (more = {}) =>
  JSON.stringify({
    sources: { 'raw.orders': { files: 'data/orders', on_change: 'replace', ...ORDERS }, ...more },
  });

/** A source of one column, `n`. */
export const numbers = (name: string) => ({
  [`raw.${name}`]: { files: `data/${name}`, on_change: 'replace', columns: { n: 'integer' } },
});

/** raw.orders → core.orders → marts.total, whose check fails over a negative amount. */
export const SHOP = {
  'mw.yaml': config(),
  'models/core/orders.sql':
    '/*---\npartition: dt\nchecks: [not_null: n]\n---*/\nselect dt, item, n from raw.orders',
  'models/marts/total.sql': checked(
    'expect: least > 0',
    'select sum(n)::int as n, min(n) as least from core.orders',
  ),
  'data/orders/a.csv': orders(1, 2, 'oops'),
};

/** The column `n` of a table, sorted. Of a rejects table, the line numbers. */
export async function amounts(table: FileSet): Promise<number[]> {
  const found = [];
  for await (const row of scan(table)) found.push(Number('n' in row ? row.n : row.line));
  return found.sort((a, b) => a - b);
}

/** Every table, as mw's own readers see it. */
export async function released(place: string | Storage, options = {}) {
  const view = await openReleaseView(place, options);
  const tables: Record<string, number[]> = {};
  for (const name of view.names) tables[name] = await amounts(await view.open(name));
  return tables;
}

export const tableIn = (storage: Storage, name: string) =>
  new SubStorage(storage, name.replace('.', '/'));

/** Every version in a table's Delta log, oldest first, as any Delta reader sees it. */
export async function logged(storage: Storage, name: string): Promise<number[][]> {
  const table = tableIn(storage, name);
  const versions = [];
  for (let version = (await findTable(table))?.version ?? -1; version >= 0; version--) {
    const snapshot = await openTable(table, { version });
    await table.download(snapshot.files.map(({ path }) => path));
    versions.unshift(await amounts(snapshot));
  }
  return versions;
}

/** The shop on disk, with a second source that nothing reads, after a first build. */
export async function builtShop(files: Record<string, string> = {}) {
  const root = folder({
    ...SHOP,
    'mw.yaml': config(numbers('other')),
    'data/other/a.csv': 'n\n7\n',
    ...files,
  });
  const project = await openProject(root);
  const { ok } = await project.build();
  if (!ok) throw new Error('the first build failed');
  return {
    root,
    project,
    add: (more: Record<string, string>) => write(root, more),
    seen: (options = {}) => released(project.warehouse, options),
  };
}

/** A client of the same files that has no local copy of any. */
export const clientOf = (storage: MemoryStorage, options?: MemoryStorageOptions) =>
  storage.withFolder(folder(), options);

export async function copyOf(storage: MemoryStorage): Promise<MemoryStorage> {
  const copy = new MemoryStorage(folder());
  for (const { path } of await storage.listFiles(''))
    await copy.put(path, await storage.read(path));
  return copy;
}

/** Builds the project in `root`, with its tables in `storage`. */
export async function buildInto(storage: Storage, root: string, options = {}) {
  const workspace = { ...readWorkspace(root, storage.folder), warehouse: storage };
  return sql.build({
    warehouse: storage,
    models: await sql.readSqlFiles(join(root, 'models'), root),
    sources: await loadersOf(workspace),
    ...options,
  });
}

/** The calls that change what is stored. */
export const isWrite = ({ method }: { method: string }) =>
  ['put', 'putIfAbsent', 'upload', 'delete'].includes(method);
