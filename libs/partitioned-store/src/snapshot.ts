import { resolve } from 'node:path';
import { MwError } from './errors.js';
import { newestVersion, readEntry } from './log.js';
import type { Action, Add, Metadata, PartitionValues, Protocol } from './log.js';
import { checkReadable } from './protocol.js';
import { decodeSchema, type Shape } from './schema.js';

/** One Parquet file of a table. */
export interface DataFile {
  /** Relative to the table's folder. */
  readonly path: string;
  readonly partition: PartitionValues;
  readonly size: number;
  /** Delta's statistics, as JSON text: a parse would round 64-bit bounds. */
  readonly stats?: string;
}

/** Rows that can be read: a shape, and the files under `dir` that hold them. */
export interface FileSet extends Shape {
  readonly dir: string;
  readonly files: readonly DataFile[];
}

/** A table at one version. It never changes, whatever is committed later. */
export interface Snapshot extends FileSet {
  readonly version: number;
  /** The last version that each application recorded with a `txn` action. */
  readonly transactions: ReadonlyMap<string, number>;
  readonly protocol: Protocol;
  readonly metadata: Metadata;
}

/** The table in `dir` at its newest version, or undefined if there is none. */
export async function findTable(dir: string): Promise<Snapshot | undefined> {
  const version = await newestVersion(dir);
  return version === undefined ? undefined : replay(dir, version);
}

/** The table in `dir`, at `version` or else its newest. */
export async function openTable(dir: string, at: { version?: number } = {}): Promise<Snapshot> {
  const newest = await newestVersion(dir);
  if (newest === undefined) throw new MwError('NO_TABLE', 'no Delta table here', { file: dir });
  const { version = newest } = at;
  if (!Number.isInteger(version) || version < 0 || version > newest) {
    const problem = `no version ${version}: the table has 0 to ${newest}`;
    throw new MwError('NO_VERSION', problem, { file: dir });
  }
  return replay(dir, version);
}

/** The number of rows in some files, or undefined if one of them has no statistics. */
export function countRows(files: readonly DataFile[]): number | undefined {
  let total = 0;
  for (const { stats = '{}' } of files) {
    const { numRecords } = JSON.parse(stats) as { numRecords?: number };
    if (numRecords === undefined) return undefined;
    total += numRecords;
  }
  return total;
}

function replay(dir: string, version: number): Snapshot {
  function* actions() {
    for (let each = 0; each <= version; each++) yield* readEntry(dir, each);
  }
  return advance(resolve(dir), undefined, version, actions());
}

/** The snapshot that `actions` make of `base`. */
export function advance(
  dir: string,
  base: Snapshot | undefined,
  version: number,
  actions: Iterable<Action>,
): Snapshot {
  let { protocol, metadata } = base ?? {};
  const files = new Map(base?.files.map((file) => [file.path, file]));
  const transactions = new Map(base?.transactions);
  for (const action of actions) {
    protocol = action.protocol ?? protocol;
    metadata = action.metaData ?? metadata;
    if (action.txn) transactions.set(action.txn.appId, action.txn.version);
    if (action.remove) files.delete(decodeURIComponent(action.remove.path));
    if (action.add) {
      const file = addedFile(action.add);
      files.set(file.path, file);
    }
  }
  if (!protocol || !metadata) {
    throw new MwError('BAD_LOG', "the table's log has no protocol or no schema", { file: dir });
  }
  checkReadable(dir, protocol);
  return {
    dir,
    version,
    columns: decodeSchema(metadata.schemaString),
    partitionBy: metadata.partitionColumns,
    files: [...files.values()],
    transactions,
    protocol,
    metadata,
  };
}

function addedFile({ path, partitionValues, size, stats }: Add): DataFile {
  // In the log, an empty partition value is NULL.
  const values = Object.entries(partitionValues).map(([name, value]) => [name, value || null]);
  const partition = Object.fromEntries(values) as PartitionValues;
  return { path: decodeURIComponent(path), partition, size, stats: stats ?? undefined };
}
