/**
 * Format 1 kept no versions apart from the Delta log. A release named Delta versions, each commit
 * had its build state in `_mw/<id>.json`, and a dropped table was moved to `_dropped/`.
 */
import { MwError } from '../errors.js';
import { listLog } from '../log/log.js';
import { openTable, type Snapshot } from '../log/snapshot.js';
import { loadState, STATE_FOLDER, type BuildState } from '../log/state.js';
import { SubStorage, type Storage } from '../storage/storage.js';
import { readRelease, type StoredRelease } from './release-files.js';
import { FORMAT, missingEntry, readJson } from './stored-json.js';
import { tableStorage } from './table-names.js';
import type { TableVersion } from './table-version.js';

export const DROPPED_FOLDER = '_dropped';

/** A Delta version as an unsaved version of ours, with any build state that format 1 gave it. */
export async function versionFromLog(name: string, snapshot: Snapshot): Promise<TableVersion> {
  const { digests, source, model }: BuildState = (await loadState(snapshot)) ?? { digests: {} };
  const { dir, columns, partitionBy, files, version, transactions } = snapshot;
  const hasMaker = source !== undefined || model !== undefined;
  const isRejects = !hasMaker && transactions.has('mw') && name.endsWith('_rejects');
  return {
    name,
    dir,
    columns,
    partitionBy,
    files,
    digests,
    state: hasMaker ? { source, model } : undefined,
    owner: isRejects ? name.slice(0, -'_rejects'.length) : undefined,
    log: { version },
    direct: true,
    number: 0,
    unsaved: true,
    chain: [],
  };
}

/**
 * The tables in `_dropped/`, in the order of their dropping, each with the first release that lacks
 * it. Of one that was dropped since format 1, only the log is there.
 */
export async function droppedTables(warehouse: Storage) {
  return (await warehouse.list(DROPPED_FOLDER))
    .flatMap((folder) => {
      const [, name, release, time, logOnly] = /^(.+)-(\d+)-(\d+)(-log)?$/.exec(folder) ?? [];
      const path = `${DROPPED_FOLDER}/${folder}`;
      return name ? { name, path, release: Number(release), time: Number(time), logOnly } : [];
    })
    .sort((a, b) => a.time - b.time);
}

/** A table as a release of format 1 names it. */
export async function openFormat1(
  warehouse: Storage,
  { tables, number, publishedAt }: StoredRelease,
  name: string,
  isNewest: boolean,
): Promise<Snapshot> {
  const version = tables[name] ?? 0;
  const dropped = (await droppedTables(warehouse)).find(
    (table) => table.name === name && table.release > number,
  );
  const current = tableStorage(warehouse, name);
  const table = dropped ? new SubStorage(warehouse, dropped.path) : current;
  const log = await listLog(table);
  if (!log || log.newest < version) throw missingEntry(table, version);
  const snapshot = await openTable(table, { version });
  // Its version numbers may be those of a later table under the same name.
  if (!isNewest && (snapshot.metadata.createdTime ?? 0) > Date.parse(publishedAt))
    throw new MwError('NO_VERSION', `the table ${name} of release ${number} has been deleted`);
  return dropped?.logOnly ? { ...snapshot, storage: current, dir: current.folder } : snapshot;
}

/** Copies the log of a table that is being dropped, if releases of format 1 may need it. */
export async function keepFormat1Log(
  warehouse: Storage,
  name: string,
  release: StoredRelease,
  paths: readonly string[],
): Promise<void> {
  if ((await readRelease(warehouse, 1)).format > 1) return;
  const table = tableStorage(warehouse, name);
  const folder = `${DROPPED_FOLDER}/${name}-${release.number}-${Date.parse(release.publishedAt)}-log`;
  for (const path of paths) {
    const content = await table.read(path);
    if (content) await warehouse.putIfAbsent(`${folder}/${path}`, content);
  }
}

/** The files of a table's build state in format 1. */
export async function format1StateFiles(table: Storage): Promise<string[]> {
  return (await table.list(STATE_FOLDER))
    .filter((name) => /^\d+\.json$/.test(name))
    .map((name) => `${STATE_FOLDER}/${name}`);
}

/** Marks a table's old build state as of this format, so that an old mw refuses to build on it. */
export async function retireFormat1State(table: Storage): Promise<void> {
  for (const path of await format1StateFiles(table)) {
    const state = (await readJson<object>(table, path))?.value;
    if (state?.format === 1) await table.put(path, JSON.stringify({ ...state, format: FORMAT }));
  }
}

/**
 * The files that a source's state gives its rejects table. Format 1 committed the source first, so
 * after a crash there, that state is all that names them.
 */
export async function format1RejectFiles(
  name: string,
  latestOf: (source: string) => Promise<TableVersion | undefined>,
): Promise<string[]> {
  const source = /^(\w+\.\w+)_rejects$/.exec(name)?.[1];
  const state = source === undefined ? undefined : (await latestOf(source))?.state?.source;
  const { entries = [] } = (state ?? {}) as { entries?: { rejects?: { path: string } }[] };
  return entries.flatMap(({ rejects }) => rejects?.path ?? []);
}
