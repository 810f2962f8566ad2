/** Tells data files from what other programs leave beside them. */

/** Spark's and Hive's rule. With `=`, a name such as `_day=1` is a partition. */
const WRITERS_FOLDER = /^(\.(?!\.$)|_[^=]*$)/;

/**
 * Hidden files, writers' markers (`_SUCCESS`, `_metadata`, `_committed_1`), Hadoop's folder markers
 * and unfinished copies, Office's locks and Windows' own files. `_orders.csv` is data.
 */
const SIDE_FILE = /^(\.|_[^.]*$|~\$)|(_\$folder\$|\._COPYING_)$|^(Thumbs\.db|desktop\.ini)$/i;

/**
 * Whether a file that was found in a folder or by a glob is to be left out.
 * @param path Its path below the folder that was named, or below the fixed start of the glob.
 * @param pattern The glob, if any. A folder or file that it names in full is never left out.
 */
export function isSideFile(path: string, pattern = ''): boolean {
  const named = pattern.split('/');
  return path.split('/').some((name, index, names) => {
    const rule = index === names.length - 1 ? SIDE_FILE : WRITERS_FOLDER;
    return rule.test(name) && !named.includes(name);
  });
}
