/** What is read from a database for one source, before anything is stored. */
import { MwError } from '@mw/partitioned-store';
import { withLocation, type TableVersion } from '@mw/partitioned-store/internal';
import type { Changes } from './changes.js';
import type { DatabaseSource } from './declaration.js';
import type { MatchedTable } from './match-table.js';
import type { Reader } from './reader.js';
import { Spool } from './spool.js';
import type { DatabaseState, LogState } from './state.js';

/** A source, and its table as it is stored. */
export interface DatabaseTarget {
  readonly name: string;
  readonly source: DatabaseSource;
  /** The `reading` that its next version will have. */
  readonly reading: string;
  readonly stored: TableVersion | undefined;
  readonly state: DatabaseState | undefined;
}

/** All of a table's rows, or the changes to those that are stored. */
export interface Extract {
  readonly target: DatabaseTarget;
  readonly table: MatchedTable;
  readonly rows: Spool | Changes;
  readonly log?: LogState;
  readonly notes?: readonly string[];
}

/** Runs `work`, and has its errors name the source. A driver's are left for `withDriverErrors`. */
export async function forSource<T>({ name }: DatabaseTarget, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof MwError ? withLocation(error, { table: name }) : error;
  }
}

/** Reads all of a table's rows into a file in `scratch`. */
export async function spoolTable(
  reader: Reader,
  { remote, columns }: Pick<MatchedTable, 'remote'> & { columns: Parameters<Reader['copy']>[1] },
  scratch: string,
): Promise<Spool> {
  const spool = new Spool(scratch);
  await spool.fill(() => reader.copy(remote, columns, spool));
  return spool;
}
