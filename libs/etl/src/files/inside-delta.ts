/** A Delta table's folder also holds rows that the table has removed, so only its log may be read. */
import { MwError } from '@mw/partitioned-store';

export const DELTA_LOG = '_delta_log';

/** The folders above some Parquet files, each once and with a `/` at its end. */
export function foldersAboveParquet(paths: readonly string[]): string[] {
  const folders = new Set<string>();
  for (const path of paths) {
    // A pattern that asks for the log's own files is after no rows of the table.
    if (!/\.parquet$/i.test(path) || path.includes(`${DELTA_LOG}/`)) continue;
    for (const { index } of path.matchAll(/\//g)) folders.add(path.slice(0, index + 1));
  }
  return [...folders];
}

export function insideDeltaTable(pattern: string, table: string): MwError {
  const problem = `this is a Delta table, and ${pattern} would read its files without its log, deleted rows included`;
  return new MwError('DELTA_FILES', problem, {
    file: table,
    hint: table.startsWith('s3://')
      ? "A Delta table is read only from a local disk. Copy it there, and put its folder in the source's `files`."
      : `Put the table's own folder, ${table}, in the source's \`files\`, and narrow the other patterns.`,
  });
}
