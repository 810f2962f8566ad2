/** What the upkeep of a warehouse must know about sources. */
import { resolve } from 'node:path';
import type { DataFile } from '@mw/partitioned-store';
import type { TableVersion, Warehouse } from '@mw/partitioned-store/internal';
import { openDeltaInputs } from '../formats/delta.js';
import { declarationOf, readingOf } from '../source/changes.js';
import { allowsRejects, resolveSource, type SourceDeclaration } from '../source/declaration.js';
import { historyTableName, LEDGER, rejectsTableName } from './ledger.js';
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

/** The table of a source's history, if it has one. It stays when `history` is turned off. */
export async function historyTableOf(
  warehouse: Warehouse,
  name: string,
  source: { readonly history?: boolean },
): Promise<string | undefined> {
  const history = historyTableName(name);
  if (source.history) return history;
  // A damaged table must not stop the commands that mend it.
  const stored = await warehouse.latest(history).catch(() => undefined);
  return stored?.owner === name ? history : undefined;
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
