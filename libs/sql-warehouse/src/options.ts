import { checkIsFolder, makeWorkFolder, removeTemporary } from '@mw/partitioned-store';
import type {
  Column,
  Content,
  MwError,
  PartitionKey,
  Shape,
  Snapshot,
} from '@mw/partitioned-store';
import { withEngine, type Engine, type EngineOptions } from '@mw/partitioned-store/duckdb';
import type { CodeModelFile } from './model/code-model.js';
import type { SqlFile } from './model/sql-file.js';

/** A warehouse: its folder, what makes its tables, and how DuckDB is set up for it. */
export interface WarehouseOptions extends Omit<EngineOptions, 'confineTo'> {
  /** The folder of tables. */
  readonly warehouse: string;
  readonly models?: readonly (SqlFile | CodeModelFile)[];
  readonly sources?: readonly SourceLoader[];
  /** The instant that models and checks see as the present. By default, when the call starts. */
  readonly now?: Date;
  readonly signal?: AbortSignal;
}

/** Tables that something other than a model writes. With no `load`, they are read as they are. */
export interface SourceLoader {
  /** The first is the main one. Any others are written along with it. */
  readonly tables: readonly string[];
  /** The columns that its tables are known to have before anything is loaded. */
  readonly declared?: () => ReadonlyMap<string, readonly DeclaredColumn[]>;
  readonly load?: (options: LoaderOptions) => Promise<readonly LoadOutcome<{ table: Snapshot }>[]>;
  /** What `load` would leave, without changing the warehouse. */
  readonly preview?: (
    options: LoaderOptions,
  ) => Promise<readonly LoadOutcome<{ next?: TableContents }>[]>;
}

/** A column, and what is promised of it. */
export interface DeclaredColumn extends Column {
  readonly required?: boolean;
  readonly description?: string;
}

/** What a build or plan passes to a feed. */
export interface LoaderOptions {
  readonly full: boolean;
  readonly signal?: AbortSignal;
}

/** A table's shape and content, which is all that planning needs of it. */
export interface TableContents {
  readonly shape: Shape;
  readonly content: Content;
}

/** What a feed did, or would do, to one of its tables. */
export type LoadOutcome<T> = T & {
  readonly name: string;
  readonly computed: readonly PartitionKey[];
  readonly changed: readonly PartitionKey[];
  /** Absent when there was nothing to do. */
  readonly reason?: string;
  /** Lines to tell the user. */
  readonly notes?: readonly string[];
  /** Fails the table, although it was loaded. */
  readonly error?: MwError;
};

/** Runs `work` on an engine that can read the warehouse and no other file. */
export async function withConfinedEngine<T>(
  options: WarehouseOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const { timezone, memory, threads, scratch, warehouse } = options;
  checkIsFolder(warehouse);
  return withEngine({ timezone, memory, threads, scratch, confineTo: [warehouse] }, work);
}

/**
 * Like {@link withConfinedEngine}, for work that only reads the warehouse but may write much to
 * `scratch`. If that is in a read-only warehouse, the system's temporary folder takes its place.
 */
export async function withRecomputingEngine<T>(
  options: WarehouseOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const { scratch } = options;
  const writable = await makeWorkFolder(scratch).then(
    (folder) => removeTemporary(folder).then(() => true),
    () => false,
  );
  return withConfinedEngine({ ...options, scratch: writable ? scratch : undefined }, work);
}
