/** A table's files, alone and as one version of the table. */
import type { Storage } from '../storage/storage.js';
import type { Shape } from '../types/schema.js';
import type { DeletionVector, Metadata, PartitionValues, Protocol, Remove } from './actions.js';

/** One Parquet file of a table. */
export interface DataFile {
  /** Relative to the table's folder. Another writer's may be absolute. */
  readonly path: string;
  readonly partition: PartitionValues;
  readonly size: number;
  /** Delta's statistics, as JSON text: a parse would round 64-bit bounds. */
  readonly stats?: string;
  /** The path as the log spells it. Other readers need a removal to use exactly the same text. */
  readonly uri?: string;
  /** In milliseconds since 1970. */
  readonly modified?: number;
  readonly tags?: PartitionValues;
  /** Set if another writer has deleted some of its rows. `stats` still counts them. */
  readonly deletionVector?: DeletionVector;
}

/** Rows that can be read: a shape, and the files under `dir` that hold them. */
export interface FileSet extends Shape {
  readonly dir: string;
  readonly files: readonly DataFile[];
}

/** A table at one version. It never changes, whatever is committed later. */
export interface Snapshot extends FileSet {
  /** The storage of the table's own folder. `dir` is its `folder`. */
  readonly storage: Storage;
  readonly version: number;
  /** The last version that each application recorded with a `txn` action. */
  readonly transactions: ReadonlyMap<string, number>;
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  /** Removed files. Checkpoints pass the recent ones on, for other writers' vacuums. */
  readonly tombstones: readonly Remove[];
}
