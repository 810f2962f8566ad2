/** What the steps that read rows are given, and what they report. */
import type { DataFile, DataType } from '@mw/partitioned-store';
import type { InspectedFile } from '../files/inspect.js';
import type { ReadContext } from '../formats/batch.js';

/** What became of one file's rows. */
export interface RowCounts {
  readonly rows: number;
  readonly rejected: number;
  readonly rejects?: DataFile;
  /** Rows that an erasure keeps out. They count as neither of the others. */
  readonly erased?: number;
  /** Its last line was still being written, and was left for the next load. */
  readonly unfinished?: boolean;
}

/** What an ingest works with, and where it puts what it makes. */
export interface Ingest extends ReadContext {
  readonly dir: string;
  readonly rejectsDir: string;
  /** The table's undeclared columns. Those that a file brings are added. */
  readonly extras: Map<string, DataType>;
  /** Staged files are reported at once, so that a later failure can discard them. */
  readonly onStaged: (files: readonly DataFile[]) => void;
  readonly onCounted: (file: InspectedFile, counts: RowCounts) => void;
}

/** One file's rows in the work table. They are contiguous and in order. */
export interface FileRows {
  readonly file: number;
  readonly firstRowId: bigint;
  readonly rows: bigint;
  /** The columns in which a cast failed first. */
  readonly failed: readonly number[] | null;
}
