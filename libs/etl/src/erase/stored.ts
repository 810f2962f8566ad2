/** Takes erased rows out of what a source has stored. It needs none of the source's files. */
import type { FileSet } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { digestFiles } from '@mw/partitioned-store/duckdb/internal';
import { STATE_FILES, type TableVersion, type Warehouse } from '@mw/partitioned-store/internal';
import { Staging } from '../keyed/staging.js';
import { allRowsOf, fingerprintOf, KEYED, type Digested } from '../keyed/state.js';
import {
  historyTableName,
  LEDGER,
  REJECT_FILES,
  rejectsTableName,
  type Ledger,
} from '../table/ledger.js';
import { REJECTS_SHAPE } from '../table/rejects.js';
import { ERASED, erasedRejects, erasedRows, type Declared, type Erasures } from './erasures.js';
import { withoutRows, type Rewritten } from './without-rows.js';

type Rewrites = ReadonlyMap<string, Rewritten>;

/** Whether there is an erasure that a source's version has not been through. */
export function isBehind(table: TableVersion, { count }: Erasures): boolean {
  return (ERASED.read(table) ?? 0) < count;
}

/** The newest versions of the tables that are written along with a source. */
export async function tablesBeside(warehouse: Warehouse, name: string) {
  const owned = async (other: string) => {
    const table = await warehouse.latest(other);
    return table?.owner === name ? table : undefined;
  };
  return {
    rejects: await owned(rejectsTableName(name)),
    history: await owned(historyTableName(name)),
  };
}

/**
 * Saves pending versions without the erased rows. The source's own is new even if it had none, so a
 * load that began earlier can't be saved after it.
 */
export async function eraseStored(
  session: Session,
  warehouse: Warehouse,
  table: TableVersion,
  erasures: Erasures,
  source?: Declared,
): Promise<void> {
  const { name } = table;
  const staging = new Staging(session);
  const { rejects, history } = await tablesBeside(warehouse, name);
  const ledger = LEDGER.read(table);
  const keyed = KEYED.read(table);
  const clean = async (from: Digested, condition = erasedRows(erasures, name, from, source)) => {
    const rewrites = await withoutRows(staging, from, condition);
    return { rewrites, next: await afterRewrites(session, from, rewrites) };
  };

  const shown = await clean(table);
  const all = keyed?.rows ? await clean(allRowsOf(table)) : shown;
  if (history) {
    const { next } = await clean(history);
    // With no fingerprint, the next load compares every key.
    const last = KEYED.read(history);
    const wasInStep =
      all.rewrites.size === 0 || last?.follows === (await fingerprint(session, table));
    const follows =
      all.rewrites.size === 0 ? last?.follows : wasInStep ? fingerprintOf(all.next) : undefined;
    await warehouse.save(history.name, history, {
      ...history,
      ...next,
      state: last && KEYED.write({ ...last, follows }),
    });
  }
  let ofRejects: Rewrites = new Map();
  if (rejects) {
    // The ledger's files are the true ones, even if another writer has merged them.
    const files = ledger?.entries.flatMap((entry) => entry.rejects ?? []) ?? rejects.files;
    const from = { ...rejects, ...REJECTS_SHAPE, files };
    const { next, rewrites } = await clean(
      from,
      erasedRejects(erasures, name, table, source) ?? 'false',
    );
    const state = ledger && REJECT_FILES.write(next.files.map(({ path }) => path));
    await warehouse.save(rejects.name, rejects, { ...rejects, ...next, state });
    ofRejects = rewrites;
  }

  const { columns, partitionBy, files, digests } = all.next;
  const state = {
    ...table.state,
    ...ERASED.write(erasures.count),
    ...(ledger && LEDGER.write(ledgerAfter(ledger, all.rewrites, ofRejects))),
    ...(keyed?.rows && {
      ...KEYED.write({ ...keyed, rows: { columns, partitionBy, files, digests } }),
      ...STATE_FILES.write(files.map(({ path }) => path)),
    }),
  };
  const added = [...new Set([...shown.next.added, ...all.next.added])];
  await warehouse.save(name, table, { ...shown.next, added, state });
}

async function fingerprint(session: Session, table: TableVersion): Promise<string> {
  const rows = allRowsOf(table);
  return fingerprintOf({ ...rows, digests: await digestFiles(session, rows, rows.digests) });
}

async function afterRewrites(session: Session, from: Digested, rewrites: Rewrites) {
  const { dir, columns, partitionBy } = from;
  const files = from.files.flatMap((file) => (rewrites.get(file.path) ?? { file }).file ?? []);
  const next: FileSet = { dir, columns, partitionBy, files };
  const added = [...rewrites.values()].flatMap(({ file }) => file ?? []);
  return { ...next, added, digests: await digestFiles(session, next, from.digests) };
}

/** The ledger follows its data files, and counts only the rows that are left. */
function ledgerAfter(ledger: Ledger, rows: Rewrites, rejects: Rewrites): Ledger {
  const generations = Object.entries(ledger.generations).flatMap(([path, generation]) => {
    const now = rows.has(path) ? rows.get(path)?.file?.path : path;
    return now === undefined ? [] : [[now, generation] as const];
  });
  const entries = ledger.entries.map((entry) => {
    let removed = 0;
    for (const [path, rewritten] of rows)
      if ((ledger.generations[path] ?? 0) === entry.generation)
        removed += rewritten.removed.get(entry.path) ?? 0;
    const own = entry.rejects && rejects.get(entry.rejects.path);
    const rejected = entry.rejected - (own?.removed.get(entry.path) ?? 0);
    return {
      ...entry,
      rows: entry.rows - removed,
      rejected,
      rejects: own ? own.file : entry.rejects,
    };
  });
  return { ...ledger, entries, generations: Object.fromEntries(generations) };
}
