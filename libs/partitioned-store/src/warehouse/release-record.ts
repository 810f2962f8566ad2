/** What a release says of how it came about, and how a vacuum takes the values of removed rows out of that. */
import type { PartitionKey } from '../table/partitions.js';

/** What happened to a file that a source reads. */
export interface LoggedFile {
  readonly path: string;
  /** Only a Delta table's file can be `removed`. Any other keeps its rows until it is `forgotten`. */
  readonly event: 'new' | 'changed' | 'renamed' | 'removed' | 'forgotten';
  /** The rows that the table has from it afterwards, and had before. */
  readonly rows: number;
  readonly rowsBefore?: number;
  readonly rejected?: number;
}

/**
 * The part of a table's record that can hold values of rows: a path may have `key=value` folders. A
 * writer adds keys of its own, which must hold no such value.
 */
interface TableRecord {
  readonly name: string;
  readonly files?: readonly LoggedFile[];
  readonly partitions?: readonly PartitionKey[];
}

/** It names only the tables that something happened to. */
export interface ReleaseRecord {
  readonly command: 'build' | 'erase' | 'vacuum';
  /** How long the command had run. */
  readonly ms?: number;
  readonly tables: readonly TableRecord[];
}

/** The record of a release that a vacuum writes. It changes no rows. */
export const BY_VACUUM: ReleaseRecord = { command: 'vacuum', tables: [] };

/** The paths and partitions that a table still has. */
export interface StillStored {
  readonly paths: ReadonlySet<string>;
  readonly partitions: ReadonlySet<PartitionKey>;
}

/** Leaves out each file and partition that its table no longer has. */
export async function withoutRemovedValues(
  record: ReleaseRecord,
  storedIn: (table: string) => Promise<StillStored>,
): Promise<ReleaseRecord> {
  const tables = [];
  for (const table of record.tables) {
    const { paths, partitions } = await storedIn(table.name);
    tables.push({
      ...table,
      files: table.files?.filter(({ path }) => paths.has(path)),
      partitions: table.partitions?.filter((key) => partitions.has(key)),
    });
  }
  return { ...record, tables };
}
