/** What becomes of a staged table: it is saved or previewed, and put into words. */
import type { PartitionKey } from '@mw/partitioned-store';
import type { PendingVersion, Warehouse } from '@mw/partitioned-store/internal';
import { counted, countText } from '@mw/partitioned-store/text';
import { readable } from '../keyed/staging.js';
import type { TableContents } from '../load.js';
import { historyTableName, rejectsTableName } from '../table/ledger.js';
import type { SavedSource } from '../table/save.js';
import { withoutPassword } from './address.js';
import type { Extract } from './extract.js';
import type { StagedExtract } from './stage-extract.js';
import { DATABASE_STATE } from './state.js';

/** What a load did with one source, or would do. */
export interface DatabaseSummary {
  readonly computed: readonly PartitionKey[];
  readonly changed: readonly PartitionKey[];
  /** Absent if its rows stay as they are. */
  readonly reason?: string;
  readonly notes: readonly string[];
}

/** A source's tables as a load would leave them. Each is absent if it would stay as it is. */
export type DatabasePreview = Partial<Record<'table' | 'rejects' | 'history', TableContents>>;

/** The position in the log goes into the same version as the rows. */
export async function saveExtract(
  warehouse: Warehouse,
  { target, table, log }: Extract,
  staged: StagedExtract | undefined,
): Promise<SavedSource> {
  const { name, source, reading, stored } = target;
  const state = DATABASE_STATE.write({
    database: withoutPassword(source.database),
    reading,
    key: table.key,
    undeclared: table.undeclared,
    ...(log && { log }),
  });
  if (staged) return staged.save(state);
  if (!stored) throw new TypeError('a first load is always staged');
  const next = { ...stored, state: { ...stored.state, ...state } };
  return { table: await warehouse.save(name, stored, next) };
}

/** @param withRows Whether the staged files last long enough to be read. */
export function previewOf(
  warehouse: Warehouse,
  { target: { name, stored } }: Extract,
  staged: StagedExtract | undefined,
  withRows: boolean,
): DatabasePreview {
  const contents = (table: string, version: PendingVersion | undefined) =>
    version && (version.changed.length > 0 || !stored || table === name)
      ? {
          shape: version,
          content: version.content,
          ...(withRows && { rows: readable(version, warehouse.storageOf(table).folder) }),
        }
      : undefined;
  return {
    table: contents(name, staged?.version),
    rejects: contents(rejectsTableName(name), staged?.rejects),
    history: contents(historyTableName(name), staged?.history),
  };
}

/** Says how many rows changed, and what else the user should know. */
export function summaryOf(extract: Extract, staged: StagedExtract | undefined): DatabaseSummary {
  const { name, source, state } = extract.target;
  const { undeclared, remote } = extract.table;
  const notes = [...(extract.notes ?? [])];
  const fresh = undeclared.filter((column) => !state?.undeclared.includes(column));
  if (fresh.length > 0) {
    const columns = counted(fresh.length, state ? 'new column' : 'column');
    notes.push(`${source.from} has ${columns}, not declared and so not read: ${fresh.join(', ')}`);
  }
  if (remote.outsideSnapshot)
    notes.push(`${source.from} has no transactions, so it may not agree with other tables`);
  if (staged?.rejected)
    notes.push(`${counted(staged.rejected, 'row')} rejected; see ${rejectsTableName(name)}`);
  if (staged?.counts.erased) notes.push(`${counted(staged.counts.erased, 'erased row')} left out`);
  const reason = staged && reasonOf(extract, staged);
  const { computed = [], changed = [] } = (reason && staged.version) || {};
  return { computed, changed, reason, notes };
}

function reasonOf({ target }: Extract, { counts, version }: StagedExtract): string | undefined {
  const { source, state, reading } = target;
  if (!state) return `${source.from} is new`;
  if (state.reading !== reading) return 'its declaration changed';
  if (version.changed.length === 0) return undefined;
  const events = (['inserted', 'updated', 'deleted'] as const).filter((each) => counts[each] > 0);
  const parts = events.map(
    (event, n) => `${n === 0 ? counted(counts[event], 'row') : countText(counts[event])} ${event}`,
  );
  return parts.join(', ') || `${source.from} changed`;
}
