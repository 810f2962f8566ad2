import { droppedTables } from './drop.js';
import { storageOf } from '../storage/disk.js';
import { keptVersions } from '../upkeep/kept-versions.js';
import { findUnfinishedFiles, sweep, totalOf } from '../upkeep/leftovers.js';
import { WEEK_MS } from '../log/protocol.js';
import { RELEASE_FOLDER, releasesSince } from './release.js';
import { loadStored, statePath, type BuildState } from '../log/state.js';
import { vacuum, type Vacuumed, type VacuumOptions } from '../upkeep/vacuum.js';
import { checkLogsReach, newestVersions, tableDir, tableFolders } from './table-names.js';

/** How to vacuum a warehouse. */
export interface WarehouseVacuumOptions extends Pick<VacuumOptions, 'apply' | 'keepMs' | 'signal'> {
  /** For a table whose data files another table's build state names: that table, and how to find them. */
  readonly ownerOf?: (
    table: string,
  ) => { readonly table: string; readonly files: (state: BuildState) => string[] } | undefined;
}

/**
 * Vacuums every table, and keeps each release that readers saw within `keepMs`, the newest always.
 * Gives what goes from each table. Dropped tables are under the name `_dropped`.
 */
export async function vacuumWarehouse(
  warehouse: string,
  { ownerOf, ...options }: WarehouseVacuumOptions = {},
): Promise<(Vacuumed & { readonly table: string })[]> {
  const now = Date.now();
  const since = now - (options.keepMs ?? WEEK_MS);
  const names = await tableFolders(warehouse);
  const releases = await releasesSince(warehouse, since);
  const versions = await newestVersions(warehouse);
  await checkLogsReach(warehouse, releases[0], versions);

  const keeping = (name: string): VacuumOptions => ({
    ...options,
    keepFrom: releases.reduce(
      (least, { tables }) => Math.min(least, tables[name] ?? least),
      versions[name] ?? 0,
    ),
  });
  const results = [];
  for (const name of names) {
    const [dir, owner] = [tableDir(warehouse, name), ownerOf?.(name)];
    const spare = async () =>
      owner && owner.table in versions
        ? (await keptStates(tableDir(warehouse, owner.table), keeping(owner.table))).flatMap(
            owner.files,
          )
        : [];
    // A released table with no log has lost it, and `vacuum` says so.
    const isTable = name in versions || name in (releases[0]?.tables ?? {});
    const { files, bytes } = await vacuum(dir, {
      ...keeping(name),
      spare,
      dataFolders: isTable ? undefined : [],
    });
    const folder = name.replace('.', '/');
    results.push({ table: name, files: files.map((path) => `${folder}/${path}`), bytes });
  }
  const dropped = (await droppedTables(warehouse)).filter(({ time }) => time <= since);
  const storage = storageOf(warehouse);
  const gone = [];
  for (const { path, time } of dropped)
    gone.push({ path, size: totalOf(await storage.listFiles(path)).bytes, modified: time });
  const drafts = await findUnfinishedFiles(storage, RELEASE_FOLDER);
  results.push(
    { table: '_dropped', ...totalOf(await sweep(storage, gone, options)) },
    { table: RELEASE_FOLDER, ...totalOf(await sweep(storage, drafts, options)) },
  );
  return results.filter(({ files }) => files.length > 0);
}

/** The build state of each version that a vacuum with these options keeps. */
async function keptStates(dir: string, options: VacuumOptions): Promise<BuildState[]> {
  const storage = storageOf(dir);
  const paths = [...(await keptVersions(storage, options, Date.now())).needed.states].map(
    statePath,
  );
  const states: BuildState[] = [];
  for (const path of paths) {
    // An earlier vacuum may have kept less.
    if (path === paths.at(-1) || (await storage.read(path, { start: 0, end: 1 })))
      states.push((await loadStored(storage, path)) as BuildState);
  }
  return states;
}
