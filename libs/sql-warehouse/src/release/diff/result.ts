/** What a diff finds. */
import type { MwError, PartitionKey } from '@mw/partitioned-store';
import type { Row } from '@mw/partitioned-store/duckdb';

/** How the sum of a column moved. It is exact for integers and decimals, and leaves out NaN and infinities. */
export interface SumChange {
  readonly change: string;
  /** Set if the diff read the whole table. */
  readonly before?: string;
  readonly after?: string;
}

/** A column that came or went, or whose name, type, values or sum changed. */
export interface ColumnDiff {
  readonly name: string;
  readonly status: 'added' | 'removed' | 'changed';
  /** As DuckDB spells it. */
  readonly type: string;
  readonly previousType?: string;
  /** Set if only the letter case of its name changed. Any other new name is a new column. */
  readonly previousName?: string;
  /** The number of changed rows in which its value differs. */
  readonly changed: number;
  readonly sum?: SumChange;
}

/** The first few rows of each kind. */
export interface ExampleRows {
  readonly added: readonly Row[];
  readonly removed: readonly Row[];
  readonly changed: readonly { readonly before: Row; readonly after: Row }[];
}

/** A table that differs. Its rows are compared on the columns that both sides have. */
export interface TableDiff {
  readonly name: string;
  /** Counts of rows. Only a table with a `key` has changed rows. */
  readonly added: number;
  readonly removed: number;
  readonly changed: number;
  readonly status: 'added' | 'removed' | 'changed';
  readonly rows: { readonly before: number; readonly after: number };
  /** The columns by which rows were matched. Absent if whole rows were. */
  readonly key?: readonly string[];
  /** The partitions with rows that differ, if both sides have one partition column. */
  readonly partitions?: readonly PartitionKey[];
  /** Set if the table is partitioned in another way than before. */
  readonly partitionBy?: { readonly before: readonly string[]; readonly after: readonly string[] };
  readonly columns: readonly ColumnDiff[];
  readonly examples: ExampleRows;
}

/** A saved query that does not fit the tables. In a diff, it fits the earlier ones. */
export interface BrokenQuery {
  readonly name: string;
  readonly error: MwError;
}

/** One side of a diff. Release 0 is the empty warehouse. A branch is `behind` if tables were published after its last build. */
export type DiffSide =
  | { readonly release: number; readonly publishedAt?: string }
  | { readonly branch: string; readonly behind: boolean };

/** The outcome of {@link diff}. */
export interface Diff {
  /** By name. Equal tables are left out. */
  readonly tables: readonly TableDiff[];
  readonly brokenQueries: readonly BrokenQuery[];
  /** The selected tables whose changes a failure keeps out of the later side, and so out of this diff. */
  readonly held: readonly string[];
  readonly before: DiffSide;
  readonly after: DiffSide;
}
