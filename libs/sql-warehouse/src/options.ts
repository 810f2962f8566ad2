import type {
  Column,
  Content,
  MwError,
  PartitionKey,
  Shape,
  Snapshot,
} from '@mw/partitioned-store';
import { withEngine, type Engine, type EngineOptions } from '@mw/partitioned-store/duckdb';
import type { ProgramFile } from './program.js';
import type { SqlFile } from './sql-file.js';

/** A warehouse: its folder, what makes its tables, and how DuckDB is set up for it. */
export interface WarehouseOptions extends Omit<EngineOptions, 'confineTo'> {
  /** The folder of tables. */
  readonly warehouse: string;
  readonly models?: readonly (SqlFile | ProgramFile)[];
  readonly sources?: readonly Feed[];
  readonly signal?: AbortSignal;
}

/** Tables that something other than a model writes. With no `load`, they are read as they are. */
export interface Feed {
  /** The first is the main one. Any others are written along with it. */
  readonly tables: readonly string[];
  /** The columns that its tables are known to have before anything is loaded. */
  readonly declared?: () => ReadonlyMap<string, readonly DeclaredColumn[]>;
  readonly load?: (options: FeedOptions) => Promise<readonly Fed<{ table: Snapshot }>[]>;
  /** What `load` would leave, without changing the warehouse. */
  readonly preview?: (options: FeedOptions) => Promise<readonly Fed<{ next?: Foreseen }>[]>;
}

/** A column, and what is promised of it. */
export interface DeclaredColumn extends Column {
  readonly required?: boolean;
  readonly description?: string;
}

/** What a build or plan passes to a feed. */
export interface FeedOptions {
  readonly full: boolean;
  readonly signal?: AbortSignal;
}

/** A table's shape and content, which is all that planning needs of it. */
export interface Foreseen {
  readonly shape: Shape;
  readonly content: Content;
}

/** What a feed did, or would do, to one of its tables. */
export type Fed<T> = T & {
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
export function withConfinedEngine<T>(
  options: WarehouseOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const { timezone, memory, threads, scratch, warehouse } = options;
  return withEngine({ timezone, memory, threads, scratch, confineTo: [warehouse] }, work);
}
