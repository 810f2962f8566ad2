/** Data files on disk. */
import { statSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { MwError } from '../errors.js';
import type { PartitionValues } from '../log/log.js';
import { removePath } from '../storage/platform.js';
import type { DataFile } from '../log/snapshot.js';
import { uniqueName } from '../storage/writer.js';

/**
 * A fresh path for a data file, in Hive-style folders. The folders are for people: readers take
 * partition values from the log, so two values may share one and a long name may be cut.
 */
export function newDataPath(partition: PartitionValues): string {
  const folders = Object.entries(partition).map(([column, value]) => {
    const text = value === null ? '__HIVE_DEFAULT_PARTITION__' : escapeName(value);
    return `${escapeName(column)}=${text}`;
  });
  return [...folders, `part-${uniqueName()}.parquet`].join('/');
}

function escapeName(text: string): string {
  const hex = (char: string) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  const escaped = encodeURIComponent(text).replace(/[!'()*~]|\.$/g, hex);
  // Windows drops a dot at the end of a name, so a cut leaves none there, nor half of an escape.
  return escaped.length <= 120 ? escaped : escaped.slice(0, 120).replace(/\.*(%.?)?$/, '');
}

/** What is wrong with a data file, as far as its size can tell. */
export function damageTo(dir: string, { path, size }: DataFile): string | undefined {
  const found = statSync(resolve(dir, path), { throwIfNoEntry: false })?.size;
  if (found === undefined) return 'this data file is missing';
  return found === size ? undefined : `this data file has ${found} bytes, and should have ${size}`;
}

/** Fails with `BAD_DATA_FILE` if a data file is missing, or is not of the size that was logged. */
export function checkFile(dir: string, file: DataFile): void {
  const problem = damageTo(dir, file);
  if (problem === undefined) return;
  throw new MwError('BAD_DATA_FILE', problem, {
    file: resolve(dir, file.path),
    hint: 'If only old versions had it, a vacuum may have removed it. If not, restore it from a backup.',
  });
}

/** Deletes staged files that no commit names. */
export async function discard(staged: {
  readonly dir: string;
  readonly files: readonly Pick<DataFile, 'path'>[];
}): Promise<void> {
  for (const file of staged.files) await removeWithFolders(staged.dir, file.path);
}

/** Removes something under `dir`, and each folder that this leaves empty. */
export async function removeWithFolders(dir: string, path: string): Promise<void> {
  await removePath(join(dir, path));
  try {
    for (let up = dirname(path); up.includes('='); up = dirname(up)) await rmdir(join(dir, up));
  } catch {
    // It fails, rightly, while the partition has other files.
  }
}
