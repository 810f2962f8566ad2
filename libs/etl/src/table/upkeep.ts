/** What the upkeep of a warehouse must know about sources. */
import { resolve } from 'node:path';
import type { DataFile } from '@mw/partitioned-store';
import type { TableVersion, Warehouse } from '@mw/partitioned-store/internal';
import { openDeltaInputs } from '../formats/delta.js';
import { declarationOf, readingOf } from '../source/changes.js';
import { allowsRejects, resolveSource, type SourceDeclaration } from '../source/declaration.js';
import { LEDGER, rejectsTableName } from './ledger.js';
import type { SourceOptions } from './target.js';

/** The table of a source's rejects, if it has one. */
export async function rejectsTableOf(
  warehouse: Warehouse,
  name: string,
  source: SourceDeclaration,
): Promise<string | undefined> {
  const rejects = rejectsTableName(name);
  return allowsRejects(source) || (await warehouse.has(rejects)) ? rejects : undefined;
}

/** Whether a version of a source's table was loaded under the declaration that it has now. */
export async function isAsDeclared(options: SourceOptions, table: TableVersion): Promise<boolean> {
  const { timezone = 'UTC', root = '.' } = options;
  const ledger = LEDGER.read(table);
  const source = resolveSource(options.source);
  if (!ledger) return false;
  if (ledger.declaration !== undefined)
    return ledger.declaration === declarationOf(source, timezone);
  // Format 1 recorded only how the files were read.
  const shapes = (await openDeltaInputs(resolve(root), source)).map((input) => input.table);
  return ledger.reading === readingOf(source, timezone, shapes);
}

/** Tells the data files that must not be merged, because a source's ledger knows them by name. */
export function mustNotCompact(table: TableVersion): (file: DataFile) => boolean {
  const generations = LEDGER.read(table)?.generations ?? {};
  return ({ path }) => table.owner !== undefined || Object.hasOwn(generations, path);
}
