/** Removes from a warehouse what no kept release and no pending version needs. */
import { MwError } from '../errors.js';
import { STATE_FOLDER } from '../log/state.js';
import { WEEK_MS } from '../log/protocol.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import { findUnfinishedFiles, sweep, totalOf } from '../upkeep/leftovers.js';
import { vacuum, type Vacuumed, type VacuumOptions } from '../upkeep/vacuum.js';
import { replacePublished } from './compact.js';
import { droppedTables, format1RejectFiles, format1StateFiles } from './format-1.js';
import { RELEASE_FOLDER, releasesSince, type StoredRelease } from './release-files.js';
import { tableFolder, tablesWithFolders } from './table-names.js';
import { DATA_FOLDER, type TableVersion } from './table-version.js';
import { listVersions, readVersion, versionPath } from './version-files.js';
import { retryOnConflict, Warehouse } from './warehouse.js';

/** How to vacuum a warehouse. */
export type WarehouseVacuumOptions = Pick<VacuumOptions, 'apply' | 'keepMs' | 'signal'>;

/**
 * Vacuums every table, and keeps each release that readers saw within `keepMs`, the newest always.
 * Gives what goes from each table. What format 1 kept of dropped tables is under the name `_dropped`.
 */
export async function vacuumWarehouse(
  place: string | Storage,
  options: WarehouseVacuumOptions = {},
): Promise<(Vacuumed & { readonly table: string })[]> {
  const { apply = false, keepMs = WEEK_MS } = options;
  if (!(keepMs >= 0))
    throw new MwError('BAD_OPTION', 'the time to keep must be 0 or more milliseconds');
  if (apply) await storeWhole(place);
  const warehouse = await (apply ? Warehouse.openToWrite(place) : Warehouse.open(place));
  const { storage } = warehouse;
  const since = Date.now() - keepMs;
  const releases = await releasesSince(storage, warehouse.release, since);

  const results = [];
  for (const name of await tablesWithFolders(storage)) {
    const { files, bytes } = await vacuumTable(warehouse, name, releases, options);
    results.push({
      table: name,
      files: files.map((path) => `${tableFolder(name)}/${path}`),
      bytes,
    });
  }
  const dropped = [];
  for (const { path, time } of await droppedTables(storage)) {
    if (time <= since) dropped.push(await filesIn(storage, path));
  }
  const unfinished = await findUnfinishedFiles(storage, RELEASE_FOLDER);
  results.push(
    { table: '_dropped', ...totalOf(await sweep(storage, dropped.flat(), options)) },
    { table: RELEASE_FOLDER, ...totalOf(await sweep(storage, unfinished, options)) },
  );
  return results.filter(({ files }) => files.length > 0);
}

const pathsIn = (json: string) =>
  Array.from(json.matchAll(/"path":("(?:[^"\\]|\\.)*")/g), ([, path = '']) => path).map(
    (path) => JSON.parse(path) as string,
  );

/** Whether a version is stored as a patch to files that tell of data which it no longer has. */
function restsOnRemovedData({ chain, unsaved }: TableVersion): boolean {
  if (unsaved ?? chain.length < 2) return false;
  const [live = [], ...earlier] = chain
    .map(({ record }) => pathsIn(JSON.stringify(record)))
    .reverse();
  const kept = new Set(live);
  return earlier.some((paths) => paths.some((path) => !kept.has(path)));
}

/** The statistics of a removed file hold some of its values, so they must be able to go too. */
function storeWhole(place: string | Storage): Promise<void> {
  return retryOnConflict(async () => {
    const warehouse = await Warehouse.openToWrite(place);
    const replaced: [TableVersion, TableVersion][] = [];
    try {
      for (const name of await warehouse.tableNames()) {
        const latest = await warehouse.latest(name);
        if (!latest || !restsOnRemovedData(latest)) continue;
        replaced.push([latest, await warehouse.save(name, latest, latest, { whole: true })]);
      }
    } finally {
      await replacePublished(warehouse, replaced);
    }
  });
}

async function vacuumTable(
  warehouse: Warehouse,
  name: string,
  releases: readonly StoredRelease[],
  options: WarehouseVacuumOptions,
): Promise<Vacuumed> {
  const table = warehouse.storageOf(name);
  const stored = await filesIn(table, STATE_FOLDER);
  const latest = await warehouse.latest(name);
  const kept = await keptVersions(warehouse, name, releases);

  // With nothing kept of the past, applying would first store this version whole.
  const replaceable =
    !options.apply && options.keepMs === 0 && kept.length === 1 && kept.every(restsOnRemovedData);
  const needed = new Set(
    kept.flatMap(({ chain }) =>
      replaceable ? [] : chain.map(({ number }) => versionPath(number)),
    ),
  );
  const hasMigrated = latest?.chain.length !== 0 && releases.every(({ format }) => format > 1);
  const isOurs = !latest || latest.state !== undefined || latest.owner !== undefined;
  const oldState = new Set(hasMigrated && isOurs ? await format1StateFiles(table) : []);
  const expired = stored
    .filter(({ path }) =>
      /versions\/\d+\.json$/.test(path) ? !needed.has(path) : oldState.has(path),
    )
    // A version goes before those that it is a patch to.
    .sort((a, b) => (a.path < b.path ? 1 : -1));
  const retired = [];
  for (const { path } of expired) retired.push(pathsIn(String(await table.read(path))));

  const shown = await Promise.all(releases.map((release) => warehouse.commitsOf(release)));
  // Other writers' commits are read from the log until a version that has them is saved.
  const lastRead = latest?.unsaved ? (latest.chain.at(-1)?.record.log?.version ?? 0) : Infinity;
  const data = await vacuum(table, {
    ...options,
    keepFrom: Math.min(lastRead, ...shown.flatMap((commits) => commits[name]?.delta ?? [])),
    dataFolders: [DATA_FOLDER],
    retired: retired.flat(),
    // The versions are read again, since a build may have saved one and ended meanwhile.
    spare: async () => [
      ...(await keptVersions(warehouse, name, releases)).flatMap(({ files }) =>
        files.map(({ path }) => path),
      ),
      ...(await format1RejectFiles(name, (source) => warehouse.latest(source))),
    ],
  });
  const listed = new Set(data.files);
  const rest = [...expired, ...(await findUnfinishedFiles(table, STATE_FOLDER))].filter(
    ({ path }) => !listed.has(path),
  );
  const state = totalOf(await sweep(table, rest, options));
  return { files: [...data.files, ...state.files], bytes: data.bytes + state.bytes };
}

/** What the releases name, and every version since the published one, as a build may yet publish it. */
async function keptVersions(
  warehouse: Warehouse,
  name: string,
  releases: readonly StoredRelease[],
): Promise<TableVersion[]> {
  const { release } = warehouse;
  const table = warehouse.storageOf(name);
  const first = release?.tables[name] ?? (release?.dropped[name] ?? 0) + 1;
  const named = releases.flatMap(({ format, tables }) => (format > 1 && tables[name]) || []);
  const versions = [];
  for (const number of await listVersions(table)) {
    if (number >= first || named.includes(number))
      versions.push(await readVersion(table, name, number));
  }
  // The log of a table that was dropped since format 1 is elsewhere, and its files are still here.
  const logs = (await droppedTables(warehouse.storage)).filter((each) => each.name === name);
  for (const old of logs.some(({ logOnly }) => logOnly) ? releases : [])
    if (old.format === 1) versions.push(await warehouse.published(name, old).catch(unlessExpired));
  return versions.filter((version) => version !== undefined);
}

/** An earlier vacuum may have kept less. */
function unlessExpired(error: unknown): undefined {
  if (error instanceof MwError && ['NO_VERSION', 'BAD_STATE'].includes(error.code))
    return undefined;
  throw error;
}

/** The files under a folder, with paths that start with it. */
async function filesIn(storage: Storage, folder: string): Promise<StoredFile[]> {
  const files = await storage.listFiles(folder);
  return files.map((file) => ({ ...file, path: `${folder}/${file.path}` }));
}
