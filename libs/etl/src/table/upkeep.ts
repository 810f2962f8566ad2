/** What the upkeep of a warehouse must know about sources. */
import type { DataFile } from '@mw/partitioned-store';
import type { TableVersion, Warehouse } from '@mw/partitioned-store/internal';
import { allowsRejects, type SourceDeclaration } from '../source/declaration.js';
import { LEDGER, rejectsTableName } from './ledger.js';

/** The table of a source's rejects, if it has one. */
export async function rejectsTableOf(
  warehouse: Warehouse,
  name: string,
  source: SourceDeclaration,
): Promise<string | undefined> {
  const rejects = rejectsTableName(name);
  return allowsRejects(source) || (await warehouse.has(rejects)) ? rejects : undefined;
}

/** Tells the data files that must not be merged, because a source's ledger knows them by name. */
export function mustNotCompact(table: TableVersion): (file: DataFile) => boolean {
  const generations = LEDGER.read(table)?.generations ?? {};
  return ({ path }) => table.owner !== undefined || Object.hasOwn(generations, path);
}
