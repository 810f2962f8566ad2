/**
 * Groups a table's files so that DuckDB knows how many rows it will read.
 *
 * DuckDB orders joins and chooses their method by its estimate of each input. For a list of
 * Parquet files, that estimate is the first file's rows times the number of files, and it is one
 * row if the `schema` option is given. Without that option, every file must have every column.
 */
import type { DataFile } from '../log/file-set.js';
import { decodeStatistics } from '../log/statistics.js';
import type { Column } from '../types/schema.js';

/** The tag of a data file that lists its columns, as a JSON array. */
export const COLUMNS_TAG = 'mw.columns';

/** How far the estimate of a group's rows may be off, as a factor. */
const TOLERANCE = 1.5;

/** Each group is one branch of a `UNION ALL`, and many branches are slow to plan. */
const MAX_COLUMN_SETS = 8;

/** Files that one call of `read_parquet` reads. */
export interface FileGroup {
  /** Indexes into the table's files. */
  readonly files: readonly number[];
  /** The columns to read from them; the others are NULL. Absent if only the files can tell. */
  readonly columns?: readonly Column[];
}

/** @param columns The table's columns, apart from those that it is partitioned by. */
export function groupFiles(files: readonly DataFile[], columns: readonly Column[]): FileGroup[] {
  const sets = new Map<string, { files: number[]; columns: Column[] }>();
  const unknown: number[] = [];
  const rows: number[] = [];
  for (const [index, file] of files.entries()) {
    const count = Number(/"numRecords":\s*(\d+)/.exec(file.stats ?? '')?.[1]);
    const present = isNaN(count) ? undefined : columnsIn(file, columns);
    const key = JSON.stringify(present?.map(({ name }) => name));
    if (present && !sets.has(key) && sets.size < MAX_COLUMN_SETS)
      sets.set(key, { files: [], columns: present });
    (sets.get(key)?.files ?? unknown).push(index);
    rows.push(count);
  }
  const rowsOf = (file: number) => rows[file] ?? 0;
  const groups = [...sets.values()].flatMap((set) =>
    splitBySize(set.files, rowsOf).map((part) => ({ files: part, columns: set.columns })),
  );
  return unknown.length > 0 ? [...groups, { files: unknown }] : groups;
}

/** The columns in which a file may have values, if the log tells. */
function columnsIn({ tags, stats }: DataFile, columns: readonly Column[]): Column[] | undefined {
  const tag = tags?.[COLUMNS_TAG];
  if (tag) {
    const names = new Set(JSON.parse(tag) as string[]);
    return columns.filter(({ name }) => names.has(name));
  }
  const recordedOf = decodeStatistics(stats);
  const present = [];
  for (const column of columns) {
    const { rows, nulls } = recordedOf(column.name);
    if (nulls === undefined) return undefined;
    // Some writers count NULLs for a column that the file lacks.
    if (nulls !== rows) present.push(column);
  }
  return present;
}

/** Cuts a list of files into a few parts, in order, whose estimates add up to about its rows. */
export function splitBySize(
  files: readonly number[],
  rowsOf: (file: number) => number,
  negligible?: number,
): (readonly number[])[] {
  const sizes = files.map(rowsOf);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const slack = negligible ?? total / 100;
  const estimate = (cut: number) =>
    (sizes[0] ?? 0) * cut + (sizes[cut] ?? 0) * (sizes.length - cut);
  const error = (cut: number) => Math.abs(Math.log((estimate(cut) + slack) / (total + slack)));
  const isClose = (cut: number) => total === 0 || error(cut) <= Math.log(TOLERANCE);
  if (files.length === 0) return [];
  if (isClose(0)) return [files];

  const best = sizes.reduce((cut, _, other) => (error(other) < error(cut) ? other : cut), 0);
  if (isClose(best)) return [files.slice(0, best), files.slice(best)];
  const largest = sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b)));
  return [
    ...splitBySize(files.slice(0, largest), rowsOf, slack),
    files.slice(largest, largest + 1),
    ...splitBySize(files.slice(largest + 1), rowsOf, slack),
  ];
}
