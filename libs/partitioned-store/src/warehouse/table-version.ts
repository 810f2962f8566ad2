/** A table as a build sees it: its data files and build state, whether published or not. */
import type { FileSet } from '../log/snapshot.js';
import type { FileDigests } from '../table/content.js';

/** Where mw puts a table's data files. Other tools' vacuums spare a folder that starts with `_`. */
export const DATA_FOLDER = '_data';

/** What the maker of a table remembers from one build to the next, under a key of its own. */
type BuildState = Readonly<Record<string, unknown>>;

/** Reads and writes one maker's part of a {@link BuildState}, with its type. */
export interface StateKey<T> {
  readonly read: (version: Pick<VersionContent, 'state'> | undefined) => T | undefined;
  readonly write: (value: T) => BuildState;
}

/** Declares the type of the build state under `key`. */
export function stateKey<T>(key: string): StateKey<T> {
  return {
    read: (version) => version?.state?.[key] as T | undefined,
    write: (value) => ({ [key]: value }),
  };
}

/** The data files that only the build state names. A vacuum keeps them with their version. */
export const STATE_FILES = stateKey<readonly string[]>('files');

/** What a load or a model decides about a version. */
export interface VersionContent extends Omit<FileSet, 'dir'> {
  /** A file that has none came from another writer. */
  readonly digests: FileDigests;
  readonly state?: BuildState;
  /** The table that this one is written, restored and dropped with, as rejects are with their source. */
  readonly owner?: string;
}

/** How much of a table's Delta log a version has taken in. */
export interface LogPosition {
  /** What other writers committed up to this Delta version is in it. */
  readonly version: number;
  /** Later Delta versions that format 1 wrote, and that are therefore no other writer's. */
  readonly own?: readonly number[];
}

/** All that is stored of a version. */
export interface VersionRecord extends VersionContent {
  /** Absent if the table had no Delta log. */
  readonly log?: LogPosition;
  /** Nothing in it waits for a build's checks, so a load outside a build may commit on top of it. */
  readonly direct?: boolean;
  /** A data file of another writer's change that can't be combined with ours, as when both replaced it. */
  readonly clash?: string;
}

/** One stored file of a version, or of a version that it is stored as a patch to. */
export interface ChainLink {
  readonly number: number;
  readonly record: VersionRecord;
  readonly bytes: number;
}

/** One version of a table in a warehouse. It is pending until a release names it. */
export interface TableVersion extends VersionRecord, FileSet {
  readonly name: string;
  /** Counts a table's versions, pending ones too. It is no Delta version. */
  readonly number: number;
  /** It has taken in changes from the Delta log that the stored version `number` lacks. */
  readonly unsaved?: boolean;
  /** The files that it was read from, oldest first. */
  readonly chain: readonly ChainLink[];
}

/** The part of a version that is stored. */
export function recordOf(version: VersionRecord): VersionRecord {
  const { columns, partitionBy, files, digests, state, owner, log, direct, clash } = version;
  return { columns, partitionBy, files, digests, state, owner, log, direct, clash };
}
