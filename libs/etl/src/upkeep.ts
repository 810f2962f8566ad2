/** What the upkeep of a warehouse must know about sources. */
import { findTable, readState, tableDir } from '@mw/partitioned-store';
import type { BuildState, DataFile, Snapshot } from '@mw/partitioned-store';
import { withEngine, type EngineOptions } from '@mw/partitioned-store/duckdb';
import { readSourceState, rejectsTableName, type Ledger } from './ledger.js';
import { settleRejects } from './rejects.js';

/** The data files of its rejects table that a source's state names. A vacuum must keep them. */
export function rejectFiles(state: BuildState): string[] {
  const entries = (state.source as Ledger | undefined)?.entries ?? [];
  return entries.flatMap(({ rejects }) => rejects?.path ?? []);
}

/** Whether a table is a source's. */
export function isSourceTable(table: Snapshot | undefined): boolean {
  return readState(table)?.source !== undefined;
}

/** Tells the data files that must not be merged: only the file tells whose rows these are. */
export function standsAlone(table: Snapshot): (file: DataFile) => boolean {
  const generations = readSourceState(table).ledger?.generations ?? {};
  return ({ path }) => Object.hasOwn(generations, path);
}

/** Makes a source's rejects table agree with the source, as it must after a restore. */
export async function syncRejects(
  warehouse: string,
  source: string,
  options: EngineOptions = {},
): Promise<Snapshot | undefined> {
  const { ledger } = readSourceState(await findTable(tableDir(warehouse, source)));
  if (!ledger) return undefined;
  const dir = tableDir(warehouse, rejectsTableName(source));
  const settled = await withEngine(options, (engine) =>
    engine.session((session) =>
      settleRejects(dir, ledger.entries, {
        create: false,
        session: () => Promise.resolve(session),
      }),
    ),
  );
  return settled?.table;
}
