import { droppedTables } from './drop.js';
import { findDataFiles, findDrafts, leftoverAt } from '../upkeep/leftovers.js';
import { WEEK_MS } from '../log/protocol.js';
import { RELEASE_FOLDER, releasesSince } from './release.js';
import type { BuildState } from '../log/state.js';
import { keptStates, sweep, vacuum, type Vacuumed, type VacuumOptions } from '../upkeep/vacuum.js';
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
  const search = (dir: string) => [...findDataFiles(dir, now), ...findDrafts(dir, [''], now)];
  const known = await newestVersions(warehouse);
  const unborn = new Map(
    names
      .filter((name) => !(name in known))
      .map((name) => [name, search(tableDir(warehouse, name))]),
  );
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
    const spared = new Set(isTable ? [] : await spare());
    const leftovers = (unborn.get(name) ?? []).filter(({ abandoned }) => abandoned);
    const { files, bytes } = isTable
      ? await vacuum(dir, { ...keeping(name), spare })
      : await sweep(dir, leftovers, options, (path) => spared.has(path));
    const folder = name.replace('.', '/');
    results.push({ table: name, files: files.map((path) => `${folder}/${path}`), bytes });
  }
  const dropped = (await droppedTables(warehouse)).filter(({ time }) => time <= since);
  const gone = dropped.map(({ path }) => leftoverAt(warehouse, path, now));
  const drafts = findDrafts(warehouse, [RELEASE_FOLDER], now).filter(({ abandoned }) => abandoned);
  results.push(
    { table: '_dropped', ...(await sweep(warehouse, gone, options)) },
    { table: RELEASE_FOLDER, ...(await sweep(warehouse, drafts, options)) },
  );
  return results.filter(({ files }) => files.length > 0);
}
