/** A table is named `layer.name`, and is kept in the folder `layer/name` of its warehouse. */
import { MwError } from '../errors.js';
import { isDeviceName } from '../storage/platform.js';
import { SubStorage, type Storage } from '../storage/storage.js';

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

/** A table's folder, relative to its warehouse. */
export function tableFolder(name: string): string {
  const problem = tableNameProblem(name);
  if (problem) throw new MwError('BAD_NAME', problem);
  return name.replace('.', '/');
}

export function tableStorage(warehouse: Storage, name: string): Storage {
  return new SubStorage(warehouse, tableFolder(name));
}

/** The name of every table that has a folder. A folder may hold only what a crash or a drop left. */
export async function tablesWithFolders(warehouse: Storage): Promise<string[]> {
  const layers = (await warehouse.list('')).filter((layer) => !tableNameProblem(`${layer}.t`));
  const names = await Promise.all(
    layers.map(async (layer) => (await warehouse.list(layer)).map((table) => `${layer}.${table}`)),
  );
  return names
    .flat()
    .filter((name) => !tableNameProblem(name))
    .sort();
}
