/** History, restore, drop, compaction and vacuum, with the release kept in step. */
import { existsSync } from 'node:fs';
import {
  durationMs,
  isSourceTable,
  rejectFiles,
  rejectsTableName,
  standsAlone,
  syncRejects,
} from '@mw/etl';
import * as store from '@mw/partitioned-store';
import { didYouMean, MwError, tableDir } from '@mw/partitioned-store';
import { scanSql, stage, withEngine } from '@mw/partitioned-store/duckdb';
import { sweepScratch, type Workspace } from './workspace.js';

/** A commit of a table. */
export interface TableVersion extends store.HistoryEntry {
  /** Whether it is the one that readers see. */
  readonly published: boolean;
}

/** What a compaction did to one table. */
export interface Compacted {
  readonly table: string;
  readonly filesRemoved: number;
  readonly filesAdded: number;
}

async function storedDir(warehouse: string, name: string): Promise<string> {
  const stored = Object.keys(await store.newestVersions(warehouse));
  if (stored.includes(name)) return tableDir(warehouse, name);
  throw unknownTable(name, stored);
}

function unknownTable(name: string, stored: readonly string[]): MwError {
  const hint = didYouMean(name, stored) ?? 'mw tables lists those that are.';
  return new MwError('UNKNOWN_TABLE', `no table named ${name} is stored`, { hint });
}

/** The source whose rejects a table holds, if it holds any. */
async function sourceOf(warehouse: string, name: string): Promise<string | undefined> {
  const source = name.slice(0, -rejectsTableName('').length);
  if (rejectsTableName(source) !== name || store.tableNameProblem(source)) return undefined;
  return isSourceTable(await store.findTable(tableDir(warehouse, source))) ? source : undefined;
}

export async function tableHistory(
  { warehouse }: Workspace,
  name: string,
  limit?: number,
): Promise<TableVersion[]> {
  const entries = await store.history(await storedDir(warehouse, name), { limit });
  const published = (await store.latestRelease(warehouse))?.tables[name];
  return entries.map((entry) => ({ ...entry, published: entry.version === published }));
}

export async function restoreTable(
  { warehouse, engine }: Workspace,
  name: string,
  version: number,
) {
  const table = await store.openTable(await storedDir(warehouse, name));
  const source = await sourceOf(warehouse, name);
  if (source) {
    const hint = `Restore ${source}, and it follows.`;
    throw new MwError('BAD_OPTION', `${name} holds the rejects of ${source}`, { hint });
  }
  const state = store.readState(await store.openTable(table.dir, { version }));
  for (const path of state ? rejectFiles(state) : []) {
    const file = `${tableDir(warehouse, rejectsTableName(name))}/${path}`;
    if (!existsSync(file))
      throw new MwError(
        'BAD_DATA_FILE',
        `version ${version} needs these rejects, which are missing`,
        { file },
      );
  }
  const restored = await store.restore(table, { version });
  const rejects = await syncRejects(warehouse, name, engine);
  const release = await store.amendRelease(warehouse, ({ tables, failed }) => ({
    tables: {
      ...tables,
      [name]: restored.version,
      ...(rejects && { [rejectsTableName(name)]: rejects.version }),
    },
    failed,
  }));
  return {
    version: restored.version,
    rows: store.countRows(restored.files),
    release: release.number,
  };
}

/** @param made The tables that the project's sources and models make. */
export async function dropTable(
  { warehouse }: Workspace,
  name: string,
  made: readonly string[],
  force: boolean,
) {
  const released = Object.keys((await store.latestRelease(warehouse))?.tables ?? {});
  const stored = [...released, ...Object.keys(await store.newestVersions(warehouse))];
  if (
    !stored.includes(name) &&
    (store.tableNameProblem(name) ?? !existsSync(tableDir(warehouse, name)))
  )
    throw unknownTable(name, stored);
  if (made.includes(name) && !force) {
    throw new MwError('STILL_MADE', `the project still makes ${name}`, {
      hint: 'Delete its model or source first. With --force, the next build makes it afresh, without the rows of files that have gone.',
    });
  }
  // Neither table's log is needed here, so that a damaged one can be dropped.
  const source = await sourceOf(warehouse, name).catch(() => undefined);
  if (source) {
    const hint = `Drop ${source}, and it goes too.`;
    throw new MwError('BAD_OPTION', `${name} holds the rejects of ${source}`, { hint });
  }
  const rejects = rejectsTableName(name);
  const owner = stored.includes(rejects) && (await sourceOf(warehouse, rejects).catch(() => name));
  const tables = owner ? [name, rejects] : [name];
  return { tables, movedTo: await store.dropTables(warehouse, tables) };
}

export async function compactTables(
  { warehouse, engine }: Workspace,
  {
    tables = [],
    targetBytes,
    signal,
  }: { tables?: readonly string[]; targetBytes?: number; signal?: AbortSignal },
): Promise<Compacted[]> {
  for (const name of tables) await storedDir(warehouse, name);
  const [release, versions] = [
    await store.latestRelease(warehouse),
    await store.newestVersions(warehouse),
  ];
  await store.checkLogsReach(warehouse, release, versions);
  const results: Compacted[] = [];
  await withEngine({ ...engine, confineTo: [warehouse] }, (duckdb) =>
    duckdb.session(async (session) => {
      for (const name of tables.length > 0 ? tables : Object.keys(versions)) {
        // A source's state names each file of its rejects.
        if (await sourceOf(warehouse, name)) continue;
        const before = await store.openTable(tableDir(warehouse, name));
        const { table, ...counts } = await store.compact(before, {
          ...{ targetBytes, signal },
          except: standsAlone(before),
          merge: (files) => stage(session, scanSql(files), files),
        });
        if (counts.filesRemoved === 0) continue;
        results.push({ table: name, ...counts });
        // Only the very rows that readers already see may be published without a build.
        await store.amendRelease(warehouse, (now) =>
          now.tables[name] === table.version - 1
            ? { ...now, tables: { ...now.tables, [name]: table.version } }
            : now,
        );
      }
    }, signal),
  );
  return results;
}

export async function vacuumTables(
  workspace: Workspace,
  { keep, ...options }: { keep?: string; apply?: boolean; signal?: AbortSignal },
) {
  const keepMs = keep === undefined ? undefined : keep === '0' ? 0 : durationMs(keep);
  if (Number.isNaN(keepMs))
    throw new MwError('BAD_OPTION', `"${keep ?? ''}" is not a period`, {
      hint: 'Write it like 30d, 12h or 0.',
    });
  if (options.apply) await sweepScratch(workspace);
  const suffix = rejectsTableName('');
  return store.vacuumWarehouse(workspace.warehouse, {
    ...options,
    keepMs,
    ownerOf: (name) =>
      name.endsWith(suffix)
        ? { table: name.slice(0, -suffix.length), files: rejectFiles }
        : undefined,
  });
}
