import { randomUUID } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import { rebase } from './conflict.js';
import { checkFile } from '../table/data-file.js';
import { sync } from '../storage/durable.js';
import { checkIsFolder, MwError } from '../errors.js';
import { checkEvolution } from './evolution.js';
import { addAction, hasEntry, listLog, removeAction, writeEntry } from './log.js';
import type { Action, Metadata } from './log.js';
import { checkWritable, protocolFor } from './protocol.js';
import { checkShape, encodeSchema, sameShape, type Shape } from '../types/schema.js';
import { advance, type DataFile, type Snapshot } from './snapshot.js';

/** Everything that one commit does. */
export interface Change {
  /** The table's shape afterwards. Unless every file is removed, it may only gain columns. */
  readonly shape: Shape;
  readonly add?: readonly DataFile[];
  readonly remove?: readonly DataFile[];
  /** False if the added files hold exactly the rows of the removed ones. */
  readonly dataChange?: boolean;
  /** Recorded with the commit, and found again in `Snapshot.transactions`. */
  readonly transaction?: { readonly appId: string; readonly version: number };
  /** A word for the table's history, and what it was given. */
  readonly operation?: string;
  readonly parameters?: Readonly<Record<string, string>>;
  /**
   * Which files the change was worked out from. If given, it follows commits of other writers that
   * added or removed no such file. If not, any other commit is a conflict.
   */
  readonly dependsOn?: (file: DataFile) => boolean;
  /** Says that another writer has already made this very change. */
  readonly isDone?: (table: Snapshot) => boolean;
  /** The earlier version whose files the table returns to. They fit its shape, whatever that is. */
  readonly restores?: Snapshot;
}

const CHECKPOINT_INTERVAL = 100;

/**
 * Makes `change` the version after `base`, or version 0 when `base` is a folder. The data files
 * are on disk before the log names them. If it fails with an `MwError`, nothing was changed.
 */
export async function commit(base: Snapshot | string, given: Change): Promise<Snapshot> {
  if (typeof base === 'string') checkIsFolder(base);
  const dir = typeof base === 'string' ? resolve(base) : base.dir;
  let [before, change] = [typeof base === 'string' ? undefined : base, given];
  checkShape(change.shape);
  if (change.transaction && !Number.isSafeInteger(change.transaction.version))
    throw new MwError('BAD_OPTION', "a transaction's version must be a whole number");
  for (const file of change.add ?? []) checkFile(dir, file);
  // A restore's files were flushed when they were first added, and may be read-only by now.
  const added = change.restores ? [] : (change.add ?? []);
  const paths = added.map((file) => resolve(dir, file.path));
  await sync([...paths, ...foldersOf(dir, paths)]);

  for (;;) {
    if (before) checkAllowed(before, change);
    const version = before ? before.version + 1 : 0;
    const actions = actionsOf(before, change);
    // Where others have cleaned up the start of a log, an entry put there would never be read.
    const isOpen = before ? hasEntry(dir, before.version) : !(await listLog(dir));
    if (isOpen && (await writeEntry(dir, version, actions)))
      return checkpointIfDue(advance(dir, before, version, actions));
    if (!before)
      throw new MwError('CONFLICT', 'another writer has made a table here first', { file: dir });
    ({ table: before, change } = rebase(before, change));
    if (change.isDone?.(before)) return before;
  }
}

function checkAllowed(table: Snapshot, change: Change): void {
  const { remove = [], dataChange = true, restores } = change;
  checkWritable(table, { removesRows: dataChange && remove.length > 0 });
  if (!restores) checkEvolution(table, change.shape, remove);
}

async function checkpointIfDue(table: Snapshot): Promise<Snapshot> {
  const interval = Number(table.metadata.configuration['delta.checkpointInterval']);
  if (table.version === 0 || table.version % (interval || CHECKPOINT_INTERVAL) !== 0) return table;
  try {
    await (await import('./checkpoint.js')).writeCheckpoint(table);
  } catch {
    // The commit has landed. Without its checkpoint, the table only opens more slowly.
  }
  return table;
}

function foldersOf(dir: string, paths: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    // The root of a drive is its own parent, so the walk also ends at a folder that it has seen.
    for (let up = dirname(path); up.length >= dir.length && !folders.has(up); up = dirname(up))
      folders.add(up);
  }
  return folders;
}

function actionsOf(before: Snapshot | undefined, change: Change): Action[] {
  const { shape, add = [], remove = [], dataChange = true, transaction } = change;
  const { operation = 'WRITE', parameters: operationParameters = {} } = change;
  const now = Date.now();
  const protocol = protocolFor(shape, before?.protocol);
  return [
    { commitInfo: { timestamp: now, operation, operationParameters, engineInfo: 'mw' } },
    ...(protocol === before?.protocol ? [] : [{ protocol }]),
    ...(before && sameShape(before, shape) ? [] : [{ metaData: metadataOf(before, shape, now) }]),
    ...(transaction ? [{ txn: { appId: transaction.appId, version: transaction.version } }] : []),
    ...remove.map((file) => removeAction(file, now, dataChange)),
    ...add.map((file) => addAction({ modified: now, ...file }, dataChange)),
  ];
}

function metadataOf(before: Snapshot | undefined, shape: Shape, now: number): Metadata {
  const identity = before?.metadata ?? {
    id: randomUUID(),
    format: { provider: 'parquet', options: {} },
    configuration: {},
    createdTime: now,
  };
  // Another writer's comments outlive our change.
  const noted = new Map(before?.columns.map(({ name, metadata }) => [name, metadata]));
  const columns = shape.columns.map((each) => ({ metadata: noted.get(each.name), ...each }));
  return { ...identity, schemaString: encodeSchema(columns), partitionColumns: shape.partitionBy };
}
