import type { Shape } from '../types/schema.js';
import type { DataFile, Snapshot } from './file-set.js';

/** An application's own version number. */
interface Transaction {
  readonly appId: string;
  readonly version: number;
}

/** Everything that one commit does. */
export interface Change {
  /** The table's shape afterwards. Unless every file is removed, it may only gain columns. */
  readonly shape: Shape;
  readonly add?: readonly DataFile[];
  readonly remove?: readonly DataFile[];
  /** False if the added files hold exactly the rows of the removed ones. */
  readonly dataChange?: boolean;
  /** Recorded with the commit, and found again in `Snapshot.transactions`. */
  readonly transaction?: Transaction;
  /** Like `transaction`, for several applications at once. */
  readonly transactions?: readonly Transaction[];
  /** The added files are stored already and fit `shape`, so the commit checks and uploads nothing. */
  readonly uploaded?: boolean;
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
