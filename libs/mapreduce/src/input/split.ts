import type { DataFile, Shape } from '@mw/partitioned-store';
import type { JobSettings } from '../job/job.js';

export type Format = NonNullable<JobSettings['format']>;

/** A part of one file, which a worker can read by itself. */
export interface Split {
  readonly path: string;
  /** The file's name in rows and messages. */
  readonly name: string;
  readonly format: Format;
  readonly start: number;
  readonly end: number;
  /** Whether it is all of its file. */
  readonly whole: boolean;
  /** For a plain file: the columns that its `key=value` folders give. */
  readonly folders?: Readonly<Record<string, string | null>>;
  /** For a table's file: the columns that its rows have, and what the log says of the file. */
  readonly table?: {
    readonly dir: string;
    readonly columns: Shape['columns'];
    readonly partitionBy: readonly string[];
    readonly file: DataFile;
  };
}

export function describeSplit({ name, start, end, whole }: Split): string {
  return whole ? name : `${name} (bytes ${start} to ${end})`;
}

/**
 * Groups consecutive splits into tasks of about `taskBytes`, so that each combiner sees more rows.
 */
export function groupSplits(splits: readonly Split[], taskBytes: number): Split[][] {
  const groups: Split[][] = [];
  let filled = Infinity;
  for (const split of splits) {
    const size = split.end - split.start;
    if (filled + size / 2 > taskBytes) {
      groups.push([]);
      filled = 0;
    }
    groups.at(-1)?.push(split);
    filled += size;
  }
  return groups;
}
