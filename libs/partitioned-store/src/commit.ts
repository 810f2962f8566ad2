import { randomUUID } from 'node:crypto';
import { rm, rmdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { sync } from './durable.js';
import { MwError } from './errors.js';
import { readEntry, writeEntry, type Action } from './log.js';
import { prune, type PartitionFilter } from './partitions.js';
import { checkWritable, OUR_PROTOCOL } from './protocol.js';
import { checkShape, encodeSchema, sameShape, typeName, type Shape } from './schema.js';
import { advance, type DataFile, type FileSet, type Snapshot } from './snapshot.js';

/** Everything that one commit does. */
export interface Change {
  /** The table's shape afterwards. Unless every file is removed, it may only gain columns. */
  readonly shape: Shape;
  readonly add?: readonly DataFile[];
  readonly remove?: readonly DataFile[];
  /** Recorded with the commit, and found again in `Snapshot.transactions`. */
  readonly transaction?: { readonly appId: string; readonly version: number };
  /** A word for the table's history. */
  readonly operation?: string;
}

/** Creates an empty table. Fails with `CONFLICT` if `dir` already holds one. */
export function createTable(dir: string, shape: Shape): Promise<Snapshot> {
  return commit(dir, { shape, operation: 'CREATE TABLE' });
}

/** Adds staged files. It read nothing, so it follows other writers' commits instead of failing. */
export async function append(table: Snapshot, staged: FileSet): Promise<Snapshot> {
  for (let base = table; ;) {
    try {
      return await commit(base, { shape: staged, add: staged.files });
    } catch (error) {
      if (!(error instanceof MwError) || error.code !== 'CONFLICT') throw error;
      const winner = readEntry(base.dir, base.version + 1);
      if (winner.some((action) => action.metaData ?? action.protocol)) throw error;
      base = advance(base.dir, base, base.version + 1, winner);
    }
  }
}

/** Swaps the partitions that pass `filter` for staged files, which must all pass it too. */
export async function replacePartitions(
  table: Snapshot,
  filter: PartitionFilter,
  staged: FileSet,
): Promise<Snapshot> {
  const inside = new Set(prune(staged, filter).files);
  const stray = staged.files.find((file) => !inside.has(file));
  if (stray) {
    const problem = `rows of ${JSON.stringify(stray.partition)} are outside the partitions to replace`;
    throw new MwError('OUTSIDE_PARTITIONS', problem, { file: table.dir });
  }
  return commit(table, { shape: staged, add: staged.files, remove: prune(table, filter).files });
}

/**
 * Makes `change` the version after `base`, or version 0 when `base` is a folder. The data files
 * are on disk before the log names them. If another writer has committed since `base`, it fails
 * with `CONFLICT` and changes nothing.
 */
export async function commit(base: Snapshot | string, change: Change): Promise<Snapshot> {
  const [dir, before] = typeof base === 'string' ? [resolve(base), undefined] : [base.dir, base];
  checkShape(change.shape);
  if (before) {
    checkWritable(dir, before.protocol, before.metadata);
    checkEvolution(before, change);
  }
  const paths = (change.add ?? []).map((file) => join(dir, file.path));
  await sync([...paths, ...foldersOf(dir, paths)]);

  const version = before ? before.version + 1 : 0;
  const actions = actionsOf(before, change);
  if (!(await writeEntry(dir, version, actions))) {
    throw new MwError('CONFLICT', `another writer committed version ${version} first`, {
      file: dir,
      hint: 'Nothing was changed. Try again when it has finished.',
    });
  }
  return advance(dir, before, version, actions);
}

/** Deletes staged files that no commit names. */
export async function discard({ dir, files }: Pick<FileSet, 'dir' | 'files'>): Promise<void> {
  for (const file of files) {
    const path = join(dir, file.path);
    await rm(path, { force: true });
    // Fails, rightly, while the partition has other files.
    await rmdir(dirname(path)).catch(() => undefined);
  }
}

function foldersOf(dir: string, paths: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let up = dirname(path); up.length >= dir.length; up = dirname(up)) folders.add(up);
  }
  return folders;
}

/** Files that stay must still read as they were written. */
function checkEvolution(before: Snapshot, { shape, remove = [] }: Change): void {
  const removed = new Set(remove.map((file) => file.path));
  if (before.files.every((file) => removed.has(file.path))) return;
  const refuse = (problem: string) =>
    new MwError('SCHEMA_MISMATCH', problem, {
      file: before.dir,
      hint: 'Cast the new rows to the stored columns, or replace every file in the same commit.',
    });
  if (before.partitionBy.join() !== shape.partitionBy.join()) {
    throw refuse(`the table is partitioned by [${before.partitionBy.join(', ')}]`);
  }
  for (const { name, type } of before.columns) {
    const next = shape.columns.find((column) => column.name === name);
    if (!next) throw refuse(`the new rows lack the column ${name}`);
    if (typeName(next.type) !== typeName(type)) {
      throw refuse(`${name} is stored as ${typeName(type)}, not ${typeName(next.type)}`);
    }
  }
}

function actionsOf(before: Snapshot | undefined, change: Change): Action[] {
  const { shape, add = [], remove = [], transaction, operation = 'WRITE' } = change;
  const now = Date.now();
  const encode = (path: string) => path.split('/').map(encodeSegment).join('/');
  const actions: Action[] = [{ commitInfo: { timestamp: now, operation, engineInfo: 'mw' } }];
  if (!before) actions.push({ protocol: OUR_PROTOCOL });
  if (!before || !sameShape(before, shape)) {
    const identity = before?.metadata ?? {
      id: randomUUID(),
      format: { provider: 'parquet', options: {} },
      configuration: {},
      createdTime: now,
    };
    const schemaString = encodeSchema(shape.columns);
    actions.push({ metaData: { ...identity, schemaString, partitionColumns: shape.partitionBy } });
  }
  if (transaction) actions.push({ txn: transaction });
  for (const { path, partition: partitionValues, size } of remove) {
    const file = { path: encode(path), partitionValues, size, dataChange: true };
    actions.push({ remove: { ...file, deletionTimestamp: now, extendedFileMetadata: true } });
  }
  for (const { path, partition: partitionValues, size, stats } of add) {
    const file = { path: encode(path), partitionValues, size, dataChange: true };
    actions.push({ add: { ...file, modificationTime: now, stats } });
  }
  return actions;
}

const encodeSegment = (name: string) => encodeURIComponent(name).replaceAll('%3D', '=');
