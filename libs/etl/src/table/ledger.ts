/** A source's build state: which files its rows came from. */
import type { DataFile, FileDigests } from '@mw/partitioned-store';
import { stateKey } from '@mw/partitioned-store/internal';

/** A file's unpacked content. */
export interface ContentId {
  readonly size: number;
  readonly sha256: string;
  /** A short hash of its first bytes, to rule out quickly that another file extends it. */
  readonly lead?: string;
}

/** One loaded file. */
export interface Entry extends ContentId {
  /** The `_file` of its rows. */
  readonly path: string;
  /**
   * Tells apart entries with one path, such as each night's `export.csv`. A data file holds rows
   * of one generation only, so path and generation together find an entry's rows.
   */
  readonly generation: number;
  /** Hashes of its content before it grew, while some copy still has that content. */
  readonly earlier?: readonly string[];
  /** The Delta table that it is a data file of. */
  readonly delta?: { readonly path: string; readonly id: string };
  /** Another file has taken its path. */
  readonly displaced?: boolean;
  /** The file's size, times and inode when it was read. While they hold, it is not read again. */
  readonly stamp: string;
  readonly rows: number;
  readonly rejected: number;
  /** Its last line was still being written, so it is read again. */
  readonly unfinished?: boolean;
  /** Its rows in the rejects table. */
  readonly rejects?: DataFile;
}

/** A file that adds nothing, because an entry has its content. */
export interface Copy extends ContentId {
  readonly path: string;
  readonly stamp: string;
}

/** The files that a source has loaded, and how it read them. */
export interface Ledger {
  /** Its rows have the values of `key=value` folders. In format 1 they have not. */
  readonly folderValues?: true;
  /** Whether the source had `on_change: keep`. Format 1 does not say. */
  readonly keeps?: boolean;
  /** Files have been forgotten that may have been the only ones with some undeclared column. */
  readonly columnsInDoubt?: boolean;
  /** Everything that decides which rows a file gives. */
  readonly reading: string;
  /** A hash of the declaration that it was last loaded under. Format 1 has none. */
  readonly declaration?: string;
  /** For each declared column, what decides its values. */
  readonly meanings: Readonly<Record<string, string>>;
  readonly entries: readonly Entry[];
  readonly copies: readonly Copy[];
  /** The generation of each data file, where that is not 0. */
  readonly generations: Readonly<Record<string, number>>;
  /** Paths whose generations another writer has mixed by rewriting data files. */
  readonly mixed?: readonly string[];
  /** When rows last arrived, in ISO 8601. */
  readonly arrivedAt: string;
}

/** What a load needs from the last one. */
export interface SourceState {
  readonly ledger: Ledger | undefined;
  readonly digests: FileDigests;
}

/** Reads and writes the ledger in a table's build state. */
export const LEDGER = stateKey<Ledger>('source');

/** The data files that we last gave a rejects table. Another writer may have merged them since. */
export const REJECT_FILES = stateKey<readonly string[]>('rejects');

/** The table that takes a source's rejected rows. */
export function rejectsTableName(source: string): string {
  return `${source}_rejects`;
}

/** The table that keeps the earlier rows of a keyed source. */
export function historyTableName(source: string): string {
  return `${source}_history`;
}
