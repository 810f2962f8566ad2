/** A Delta table's folder also holds rows that the table has removed, so only its log may be read. */
import { DATA_FOLDER } from '../warehouse/table-version.js';
import { isSideFile } from './side-files.js';

/** The folder that makes its parent a Delta table. */
export const DELTA_LOG = '_delta_log';

/**
 * Whether a path that a pattern matched could be a data file of a Delta table. Our own tables keep
 * those in a folder that looks like a writer's side folder.
 */
function mayBeData(path: string, pattern: string): boolean {
  // A pattern that asks for the log's own files is after no rows of the table.
  if (!/\.parquet$/i.test(path) || path.includes(`${DELTA_LOG}/`)) return false;
  return !isSideFile(path, `${pattern}/${DATA_FOLDER}`);
}

/**
 * The folders that may be Delta tables, given all that a pattern matched, side files included.
 * Each has a `/` at its end, except for the empty path that the others are relative to.
 */
export function foldersOfData(paths: readonly string[], pattern: string): string[] {
  const folders = new Set<string>();
  for (const path of paths.filter((each) => mayBeData(each, pattern))) {
    folders.add('');
    for (const { index } of path.matchAll(/\//g)) folders.add(path.slice(0, index + 1));
  }
  return [...folders];
}
