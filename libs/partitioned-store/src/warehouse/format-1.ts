/**
 * Format 1 kept no versions apart from the Delta log. A release named Delta versions, each commit
 * had its build state in `_mw/<id>.json`, and a dropped table was moved to `_dropped/`.
 */
import { MwError } from '../errors.js';
import { listLog } from '../log/log.js';
import { findTable, openTable, type Snapshot } from '../log/snapshot.js';
import { APP_ID, GUARD_STATE, loadState, STATE_FOLDER, stateId, statePath } from '../log/state.js';
import type { BuildState } from '../log/state.js';
import { withoutTextBounds } from '../log/text-bounds.js';
import { SubStorage, type Storage } from '../storage/storage.js';
import { readRelease, type StoredRelease } from './release-files.js';
import { FORMAT, missingEntry, readJson } from './stored-json.js';
import { tableStorage } from './table-names.js';
import type { TableVersion } from './table-version.js';

const DROPPED_FOLDER = '_dropped';

/** A build state that says nothing, and that the mw of format 1 refuses as too new. */
const REFUSED_STATE = JSON.stringify({ format: FORMAT, digests: {} });

/** A Delta version as an unsaved version of ours, with any build state that format 1 gave it. */
export async function versionFromLog(name: string, snapshot: Snapshot): Promise<TableVersion> {
  const { digests, source, model }: BuildState = (await loadState(snapshot)) ?? { digests: {} };
  const { dir, columns, partitionBy, version } = snapshot;
  const hasMaker = source !== undefined || model !== undefined;
  const isRejects = !hasMaker && stateId(snapshot) !== undefined && name.endsWith('_rejects');
  return {
    name,
    dir,
    columns,
    partitionBy,
    files: withoutTextBounds(snapshot),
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
  const expired = () =>
    new MwError('NO_VERSION', `${name} of release ${number} has been deleted`, {
      hint: 'Once a release has expired, a vacuum may have removed it.',
    });
  const log = await listLog(table);
  if (!log || log.newest < version) throw isNewest ? missingEntry(table, version) : expired();
  const logged = await openTable(table, { version });
  const snapshot = dropped?.logOnly ? { ...logged, storage: current, dir: current.folder } : logged;
  if (isNewest) return snapshot;
  // Its version numbers may be those of a later table under the same name.
  if ((snapshot.metadata.createdTime ?? 0) > Date.parse(publishedAt)) throw expired();
  const state = snapshot.transactions.get(APP_ID);
  if (state !== undefined && !(await snapshot.storage.read(statePath(state), { start: 0, end: 1 })))
    throw expired();
  return snapshot;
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
    .filter((name) => /^[1-9]\d*\.json$/.test(name))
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
 * The files of build state that a vacuum may remove once no release of format 1 is kept. The one
 * that the Delta log still names must stay, so with `apply` it is emptied.
 */
export async function expireFormat1State(table: Storage, apply: boolean): Promise<string[]> {
  const paths = await format1StateFiles(table);
  const id = paths.length > 0 ? stateId(await findTable(table)) : undefined;
  const named = id === undefined ? undefined : statePath(id);
  if (apply && named) await table.put(named, REFUSED_STATE);
  return paths.filter((path) => path !== named);
}

/**
 * The mw of format 1 restores or loads a table before it reads a release. It stops only at a build
 * state of a newer format, so a table that has no state gets one.
 * @returns The `txn` actions to add to the commit that follows `newest`.
 */
export async function guardAgainstFormat1(table: Storage, newest: Snapshot | undefined) {
  if (newest?.transactions.has(APP_ID)) return [];
  await table.putIfAbsent(statePath(GUARD_STATE), REFUSED_STATE);
  return [{ appId: APP_ID, version: GUARD_STATE }];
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
