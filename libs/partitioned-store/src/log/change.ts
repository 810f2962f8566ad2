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
  /** The operation's name and parameters, which the table's history shows. */
  readonly operation?: string;
  readonly parameters?: Readonly<Record<string, string>>;
  /**
   * Which files the change was computed from. Another writer's commit is then a conflict only if it
   * added or removed such a file. Without this, any other commit is a conflict.
   */
  readonly dependsOn?: (file: DataFile) => boolean;
  /** Returns true if another writer has already made the same change. */
  readonly isDone?: (table: Snapshot) => boolean;
  /** The earlier version whose files the table returns to. They fit its shape, whatever that is. */
  readonly restores?: Snapshot;
}
