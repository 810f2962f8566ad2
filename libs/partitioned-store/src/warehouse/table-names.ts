/** A warehouse is a folder of tables, each at `<layer>/<name>`. */
import { join } from 'node:path';
import { storageOf } from '../storage/disk.js';
import { listFolder } from '../storage/durable.js';
import { checkIsFolder, MwError } from '../errors.js';
import { commitTimes } from '../log/history.js';
import { badEntry, entryPath, newestVersion } from '../log/log.js';
import { isDeviceName } from '../storage/platform.js';
import type { Release } from './release.js';

const TABLE_NAME = /^[a-z][a-z0-9_]*\.[a-z0-9][a-z0-9_]*$/;

/** SQL engines keep these names for their own catalogs and schemas. */
const RESERVED_LAYERS = ['memory', 'temp', 'system', 'information_schema', 'pg_catalog'];

/** Why `name` cannot name a table, if it cannot. */
export function tableNameProblem(name: string): string | undefined {
  if (!TABLE_NAME.test(name)) {
    return `"${name}" is not a table name: write layer.name, in lower-case letters, digits and _`;
  }
  const device = name.split('.').find(isDeviceName);
  if (device) return `Windows keeps the name "${device}" for a device, so no folder can have it`;
  const layer = name.slice(0, name.indexOf('.'));
  return RESERVED_LAYERS.includes(layer) ? `the layer name "${layer}" is reserved` : undefined;
}

/** The folder of the table `layer.name`. */
export function tableDir(warehouse: string, name: string): string {
  checkIsFolder(warehouse);
  const problem = tableNameProblem(name);
  if (problem) throw new MwError('BAD_NAME', problem);
  return join(warehouse, ...name.split('.'));
}

/** The name of every table's folder. A first build that crashed leaves one with no log. */
export async function tableFolders(warehouse: string): Promise<string[]> {
  const names = [];
  for (const layer of (await listFolder(warehouse)).sort()) {
    if (layer.startsWith('_')) continue;
    for (const table of (await listFolder(join(warehouse, layer))).sort())
      names.push(`${layer}.${table}`);
  }
  return names.filter((name) => !tableNameProblem(name));
}

/** The newest committed version of every table, released or not. */
export async function newestVersions(warehouse: string): Promise<Record<string, number>> {
  const versions: Record<string, number> = {};
  for (const name of await tableFolders(warehouse)) {
    const version = await newestVersion(storageOf(tableDir(warehouse, name)));
    if (version !== undefined) versions[name] = version;
  }
  return versions;
}

/**
 * A log that has lost its last entries looks whole, but a release shows that it is not. A table
 * that was deleted and made again since the release is no such case.
 * @param versions From {@link newestVersions}, called after the release was read.
 */
export async function checkLogsReach(
  warehouse: string,
  release: Release | undefined,
  versions: Readonly<Record<string, number>>,
): Promise<void> {
  for (const [name, released] of Object.entries(release?.tables ?? {})) {
    const [dir, newest] = [tableDir(warehouse, name), versions[name] ?? released];
    if (
      newest < released &&
      (await commitTimes(storageOf(dir))(newest)) <= Date.parse(release?.publishedAt ?? '')
    )
      throw badEntry(join(dir, entryPath(newest + 1)), 'missing');
  }
}
