/** A database source's build state. It holds no value of a row, and no password. */
import { stateKey, type TableVersion } from '@mw/partitioned-store/internal';

/** How far a table has followed its database's log. */
export interface LogState {
  readonly slot: string;
  /** Its rows have each commit before this place in the log, and no other. */
  readonly position: string;
  /** Of the table and its publication. See `checkPublished`. */
  readonly version: string;
}

/** How a version of a table was read. */
export interface DatabaseState {
  /** As mw.yaml writes it, with its `${NAME}`s and without a password. */
  readonly database: string;
  /** All in the declaration that decides its rows. */
  readonly reading: string;
  readonly key: readonly string[];
  /** The database's other columns, so that each is reported once. */
  readonly undeclared: readonly string[];
  readonly log?: LogState;
}

/** Reads and writes the state in a table's version. */
export const DATABASE_STATE = stateKey<DatabaseState>('database');

/** For the log: why a version differs from an earlier one. */
export function databaseChanges(before: TableVersion | undefined, after: TableVersion) {
  const earlier = DATABASE_STATE.read(before)?.reading;
  const redeclared = earlier !== undefined && earlier !== DATABASE_STATE.read(after)?.reading;
  const cause = before ? 'its database changed' : 'it was first read from its database';
  return { files: [], redeclared, cause };
}
