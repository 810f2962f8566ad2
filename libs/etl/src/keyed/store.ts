/** Stores the rows of a table that has one for each key, given all of them or those that changed. */
import { join } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { digestFiles } from '@mw/partitioned-store/duckdb/internal';
import type { PendingVersion, TableVersion, Warehouse } from '@mw/partitioned-store/internal';
import { ERASED, erasedRejects, erasedRows, readErasures } from '../erase/erasures.js';
import { eraseStored, isBehind } from '../erase/stored.js';
import { historyTableName, LEDGER, rejectsTableName } from '../table/ledger.js';
import { REJECTS_SHAPE } from '../table/rejects.js';
import type { SavedSource } from '../table/save.js';
import { stageRows, withoutErased, type KeyedChange } from './change.js';
import { stageHistory, type NextHistory } from './history.js';
import { readable, Staging } from './staging.js';
import { fingerprintOf, KEYED } from './state.js';

export type { KeyedChange };

/** Which table to change. */
export interface KeyedPlace {
  readonly warehouse: Warehouse;
  readonly name: string;
  /** Its newest version, if the caller has read that. */
  readonly table?: TableVersion;
  /** For a dry run: a folder for the new data files. */
  readonly keepIn?: string;
}

/** A change that is written, and that no version has yet. */
export interface StagedKeyed {
  /** `before` and `after` are the table's rows. `erased` are those that an erasure kept out. */
  readonly counts: Readonly<
    Record<'before' | 'after' | 'inserted' | 'updated' | 'deleted' | 'erased', number>
  >;
  readonly version: PendingVersion;
  readonly history?: PendingVersion;
  readonly rejects?: PendingVersion;
  /** Saves the rows and the caller's state in one version. */
  readonly save: (state: TableVersion['state'], how?: { direct?: boolean }) => Promise<SavedSource>;
  readonly abandon: () => Promise<void>;
}

/** Stages a change. Only the data files that gain or lose a row are written again. */
export async function stageKeyed(
  session: Session,
  place: KeyedPlace,
  change: KeyedChange,
): Promise<StagedKeyed> {
  const { warehouse, name, keepIn } = place;
  const { key, shape, clock = Date.now() } = change;
  const base = place.table ?? (await warehouse.latest(name));
  const erasures = await readErasures(warehouse.storage);
  const home = warehouse.storageOf(name).folder;
  const beside = async (other: string) => ({
    name: other,
    table: await warehouse.latest(other),
    dir: keepIn === undefined ? warehouse.storageOf(other).folder : join(keepIn, other),
  });
  const [historyAt, rejectsAt] = [
    await beside(historyTableName(name)),
    await beside(rejectsTableName(name)),
  ];
  const staging = new Staging(session);
  const table = base && { ...base, digests: await digestFiles(session, base, base.digests) };

  const { version, counts, history, rejects } = await staging.attempt(async () => {
    const { rows, erased } = await withoutErased(
      session,
      change,
      erasedRows(erasures, name, shape),
    );
    const { version, counts } = await stageRows(staging, table, keepIn ?? home, {
      ...change,
      rows,
    });
    const history: NextHistory | undefined = change.history
      ? await stageHistory(staging, historyAt, {
          owner: name,
          key,
          clock,
          table: readable(version, home),
          keys: change.keys,
          before: table && fingerprintOf(table),
          after: fingerprintOf(version),
        })
      : undefined;
    let rejects;
    if (change.rejects) {
      const kept = `from (${change.rejects.rows}) where not ${erasedRejects(erasures, name, shape) ?? 'false'}`;
      const staged = await staging.write(rejectsAt.dir, REJECTS_SHAPE, kept);
      const replaced = change.rejects.append ? [] : (rejectsAt.table?.files ?? []);
      rejects = await staging.version(rejectsAt.table, staged, replaced);
    }
    return { version, counts: { ...counts, erased }, history, rejects };
  });

  const save: StagedKeyed['save'] = async (state, { direct = false } = {}) => {
    if (base && isBehind(base, erasures)) {
      await staging.abandon();
      await eraseStored(session, warehouse, base, erasures);
      throw new MwError('CONFLICT', 'rows were erased meanwhile', { table: name });
    }
    const saveBeside = async (at: typeof historyAt, next: PendingVersion | undefined) => {
      const saved =
        next && (await warehouse.save(at.name, at.table, { ...next, owner: name }, { direct }));
      const table = saved ?? (at.table?.owner === name ? at.table : undefined);
      return (
        table && { table, changed: next !== undefined && (!at.table || next.changed.length > 0) }
      );
    };
    const others = {
      rejects: await saveBeside(rejectsAt, rejects),
      history: await saveBeside(historyAt, history),
    };
    const ours = {
      ...KEYED.write({ key }),
      ...(erasures.count > 0 && ERASED.write(erasures.count)),
    };
    // A build keeps the results of a source's checks in its state too.
    const kept = KEYED.read(base) && !LEDGER.read(base) ? base?.state : undefined;
    const next = { ...version, state: { ...kept, ...state, ...ours } };
    return { table: await warehouse.save(name, base, next, { direct }), ...others };
  };
  return { counts, version, history, rejects, save, abandon: () => staging.abandon() };
}
