/** Loads the sources of one database: reads all of them at one moment, and saves all or none. */
import { MwError } from '@mw/partitioned-store';
import { withEngine, type EngineOptions } from '@mw/partitioned-store/duckdb';
import type { TableVersion, Warehouse } from '@mw/partitioned-store/internal';
import type { SavedSource } from '../table/save.js';
import { withoutPassword, type Address } from './address.js';
import { readingOf, resolveDatabaseSource, type DatabaseDeclaration } from './declaration.js';
import { forSource, spoolTable, type DatabaseTarget, type Extract } from './extract.js';
import { matchTable } from './match-table.js';
import { withSnapshot } from './open.js';
import { previewOf, saveExtract, summaryOf } from './outcome.js';
import type { DatabasePreview, DatabaseSummary } from './outcome.js';
import { replicate } from './postgres/replicate.js';
import { checkWalLevel } from './postgres/slot.js';
import { logStates, settleSlot, slotName, withPostgres } from './slots.js';
import { canApply, stageExtract, type StagedExtract, type Workbench } from './stage-extract.js';
import { DATABASE_STATE } from './state.js';

/** Which sources to load, and from where. */
export interface DatabaseOptions extends Omit<EngineOptions, 'confineTo'> {
  readonly address: Address;
  /** By table. Their `database` is only recorded, so its `${NAME}`s should be left as written. */
  readonly sources: Readonly<Record<string, DatabaseDeclaration>>;
  readonly warehouse: Warehouse;
  /**
   * All of the warehouse's tables that have `sync: replication`, since the slot must wait for those
   * that are not loaded now. Without this, as on a branch, no slot is touched.
   */
  readonly replicated?: readonly string[];
  readonly full?: boolean;
  readonly now?: Date;
  readonly signal?: AbortSignal;
}

interface Prepared {
  readonly extract: Extract;
  /** Absent if the log has no change to the table. */
  readonly staged: StagedExtract | undefined;
}

const ATTEMPTS = 8;

/** Saves a pending version of each source's table. */
export async function loadDatabase(
  options: DatabaseOptions,
): Promise<Map<string, DatabaseSummary & SavedSource>> {
  const { warehouse, address, replicated } = options;
  const names = Object.keys(options.sources);
  const slots = new Set((await logStates(warehouse, names)).map(({ slot }) => slot));
  const settle = async () => {
    const notes = [];
    if (replicated && slots.size > 0) {
      const logs = await logStates(warehouse, new Set([...replicated, ...names]));
      for (const slot of slots) notes.push(await settleSlot(address, slot, logs));
    }
    return notes;
  };

  const loaded = new Map<string, DatabaseSummary & SavedSource>();
  const slotsBefore = slots.size;
  try {
    await withPrepared(options, { onSlot: (slot) => slots.add(slot) }, async (prepared) => {
      for (const { extract, staged } of prepared) {
        const saved = await saveExtract(warehouse, extract, staged);
        loaded.set(extract.target.name, { ...summaryOf(extract, staged), ...saved });
      }
    });
  } catch (error) {
    // A slot that no stored table names would keep the log for nobody.
    if (slots.size > slotsBefore) await settle();
    throw error;
  }
  const slotNotes = await settle();
  const [name, last] = [...loaded].at(-1) ?? [];
  if (name && last) loaded.set(name, { ...last, notes: [...last.notes, ...slotNotes] });
  return loaded;
}

/**
 * What {@link loadDatabase} would do. It reads the database, and leaves the warehouse and slot alone.
 * @param keepIn A folder in which to leave the data files that the load would add.
 */
export function previewDatabase(
  options: DatabaseOptions,
  keepIn?: string,
): Promise<Map<string, DatabaseSummary & DatabasePreview>> {
  return withPrepared({ ...options, scratch: undefined }, { preview: true, keepIn }, (prepared) => {
    const previews = prepared.map(({ extract, staged }) => {
      const contents = previewOf(options.warehouse, extract, staged, keepIn !== undefined);
      return [extract.target.name, { ...summaryOf(extract, staged), ...contents }] as const;
    });
    return new Map(previews);
  });
}

/** Whether a version of a source's table was loaded under the declaration that it has now. */
export function isDatabaseAsDeclared(
  declaration: DatabaseDeclaration,
  table: TableVersion,
  timezone = 'UTC',
): boolean {
  const state = DATABASE_STATE.read(table);
  return (
    state?.reading === readingOf(resolveDatabaseSource(declaration), timezone) &&
    state.database === withoutPassword(declaration.database)
  );
}

interface Mode {
  readonly preview?: boolean;
  readonly keepIn?: string;
  /** Called before a slot may be made. */
  readonly onSlot?: (slot: string) => void;
}

/** Reads and stages every source. It starts again if the database or warehouse changes under it. */
async function withPrepared<T>(
  options: DatabaseOptions,
  mode: Mode,
  use: (prepared: readonly Prepared[]) => T | Promise<T>,
): Promise<T> {
  const { warehouse, now, signal } = options;
  for (let attempt = 1; ; attempt++) {
    try {
      return await withEngine(options, (engine) =>
        engine.session(async (session) => {
          const { scratch } = engine;
          const keepIn = mode.preview ? (mode.keepIn ?? scratch) : undefined;
          const bench = { session, scratch, warehouse, now, keepIn };
          return use(await stageAll(bench, await extractAll(options, mode, bench)));
        }, signal),
      );
    } catch (error) {
      if (!(error instanceof MwError) || error.code !== 'CONFLICT') throw error;
      if (attempt === ATTEMPTS) throw new MwError('BUSY', error.problem, { hint: 'Try again.' });
    }
  }
}

async function stageAll(bench: Workbench, extracts: readonly Extract[]): Promise<Prepared[]> {
  const prepared: Prepared[] = [];
  try {
    for (const extract of extracts) {
      const isIdle = 'count' in extract.rows && extract.rows.count === 0;
      const stage = () => forSource(extract.target, () => stageExtract(bench, extract));
      prepared.push({ extract, staged: isIdle ? undefined : await stage() });
    }
    bench.session.signal?.throwIfAborted();
    return prepared;
  } catch (error) {
    for (const { staged } of prepared) await staged?.abandon();
    throw error;
  }
}

async function extractAll(options: DatabaseOptions, mode: Mode, { session, scratch }: Workbench) {
  const { address, warehouse, replicated, signal, full = false } = options;
  const targets: DatabaseTarget[] = [];
  for (const [name, declaration] of Object.entries(options.sources))
    targets.push(await targetOf(warehouse, name, declaration, session.timezone));

  const follower = targets.find(({ source }) => source.sync === 'replication');
  if (follower && address.kind !== 'postgres')
    throw new MwError('NO_REPLICATION', 'only PostgreSQL has `sync: replication`', {
      table: follower.name,
    });
  if (follower && replicated && address.kind === 'postgres') {
    const logs = await logStates(warehouse, replicated);
    return withPostgres(address, signal, async (client) => {
      await checkWalLevel(client);
      const slot = await slotName(client, warehouse, logs);
      mode.onSlot?.(slot);
      const how = { client, address, slot, scratch, full, preview: mode.preview ?? false, signal };
      return replicate({ ...how, canApply: (...each) => canApply(session, ...each) }, targets);
    });
  }
  return withSnapshot(address, signal, async (reader) => {
    // Every table is checked before any is read, which may take long.
    const matched = [];
    for (const target of targets)
      matched.push({
        target,
        table: await forSource(target, () => matchTable(reader, target.source)),
      });
    const extracts: Extract[] = [];
    for (const each of matched)
      extracts.push({ ...each, rows: await spoolTable(reader, each.table, scratch) });
    return extracts;
  });
}

async function targetOf(
  warehouse: Warehouse,
  name: string,
  declaration: DatabaseDeclaration,
  timezone: string,
): Promise<DatabaseTarget> {
  const source = resolveDatabaseSource(declaration);
  const stored = await warehouse.latest(name);
  const state = DATABASE_STATE.read(stored);
  if (stored && stored.files.length > 0 && !state) {
    throw new MwError('NOT_OURS', 'a table that did not come from a database is in the way', {
      table: name,
      hint: `Choose another name, or remove it with mw drop ${name} --force.`,
    });
  }
  return { name, source, reading: readingOf(source, timezone), stored, state };
}
