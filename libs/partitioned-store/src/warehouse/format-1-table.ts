/** Tells what format 1 had published of a table from what it had only committed. */
import { listLog } from '../log/log.js';
import { readEntry } from '../log/entries.js';
import { pathOf } from '../log/file-actions.js';
import { openTable } from '../log/snapshot.js';
import { APP_ID, GUARD_STATE } from '../log/state.js';
import type { Storage } from '../storage/storage.js';
import { format1StateFiles, openFormat1, versionFromLog } from './format-1.js';
import type { StoredRelease } from './release-files.js';
import { tableStorage } from './table-names.js';
import { DATA_FOLDER, type TableVersion, type VersionRecord } from './table-version.js';

/** A table as the mw of format 1 left it. */
export interface Format1Table {
  readonly storage: Storage;
  /** Absent if the last release does not name it. */
  readonly published: TableVersion | undefined;
  /** As of that mw's last commit. It is `published` itself if nothing was held back. */
  readonly newest: TableVersion;
  /** The Delta version of `newest`. Any later one is another writer's, or of format 2. */
  readonly position: number;
  /** That mw's Delta versions after the published one. */
  readonly heldCommits: readonly number[];
  /** The paths of the data files that other writers have added since the published version. */
  readonly foreignFiles: ReadonlySet<string>;
}

/** Undefined if the folder has no log, or holds a table that mw has neither written nor published. */
export async function readFormat1Table(
  warehouse: Storage,
  release: StoredRelease,
  name: string,
): Promise<Format1Table | undefined> {
  const storage = tableStorage(warehouse, name);
  const log = await listLog(storage);
  const hasState = (await format1StateFiles(storage)).length > 0;
  if (!log || !(hasState || name in release.tables)) return undefined;
  const open = async (version: number) =>
    versionFromLog(name, await openTable(storage, { version }));

  let released = release.tables[name];
  if (released !== undefined && log.newest < released) {
    // The table's folder may have been deleted, and the table made again since the release.
    const { createdTime = 0 } = (await openTable(storage)).metadata;
    if (createdTime > Date.parse(release.publishedAt)) released = undefined;
  }
  const published =
    released === undefined
      ? undefined
      : await versionFromLog(name, await openFormat1(warehouse, release, name, true));

  const heldCommits = [];
  const foreignFiles = new Set<string>();
  for (let version = Math.max((released ?? -1) + 1, log.oldest); version <= log.newest; version++) {
    const actions = await readEntry(storage, version);
    if (actions.some(({ txn }) => txn?.appId === APP_ID && txn.version !== GUARD_STATE))
      heldCommits.push(version);
    else for (const { add } of actions) if (add) foreignFiles.add(pathOf(add));
  }
  const position = heldCommits.at(-1) ?? released ?? log.newest;
  const newest = published && position === released ? published : await open(position);
  if (newest.state !== undefined || newest.owner !== undefined)
    return { storage, published, newest, position, heldCommits, foreignFiles };
  if (!published || released === undefined) return undefined;
  return {
    storage,
    published,
    newest: published,
    position: released,
    heldCommits: [],
    foreignFiles,
  };
}

/**
 * Copies the data files that only held-back versions have to where other tools' vacuums spare them.
 * The Delta log is about to remove them, and they may be the only copy of their rows.
 * @returns The new path for each old one.
 */
export async function copyHeldFiles({ storage, published, newest, foreignFiles }: Format1Table) {
  const shown = new Set(published?.files.map(({ path }) => path));
  const copies = new Map<string, string>();
  for (const { path } of newest.files) {
    if (shown.has(path) || (published && foreignFiles.has(path))) continue;
    const content = await storage.read(path);
    if (!content) continue;
    const copy = `${DATA_FOLDER}/${path}`;
    await storage.putIfAbsent(copy, content);
    copies.set(path, copy);
  }
  return copies;
}

/** A version with new paths for some data files, also where its digests and state name them. */
export function withPaths(
  record: VersionRecord,
  paths: ReadonlyMap<string, string>,
): VersionRecord {
  const rename = (path: string) => paths.get(path) ?? path;
  const renameIn = (key: string, value: unknown) =>
    key === 'path' && typeof value === 'string' ? rename(value) : value;
  return {
    ...record,
    files: record.files.map((file) =>
      paths.has(file.path) ? { ...file, path: rename(file.path), uri: undefined } : file,
    ),
    digests: Object.fromEntries(
      Object.entries(record.digests).map(([path, digest]) => [rename(path), digest]),
    ),
    state:
      record.state && (JSON.parse(JSON.stringify(record.state), renameIn) as typeof record.state),
  };
}
