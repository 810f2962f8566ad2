/** Finds what a vacuum might remove from a folder. It follows no link. */
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { systemCode } from '../errors.js';
import { LOG_FOLDER } from '../log/log.js';
import { WEEK_MS } from '../log/protocol.js';
import { writerHasEnded } from '../storage/writer.js';

/** A file or work folder that may be of no more use. */
export interface Leftover {
  /** Relative to the folder that was searched. */
  readonly path: string;
  readonly bytes: number;
  /** Nobody can be about to commit it: its writer has ended, or it has lain for a week. */
  readonly abandoned: boolean;
}

const isDraft = (name: string) => /^\..*\.tmp$|^_staging-/.test(name);

export function entriesIn(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return [];
    throw error;
  }
}

export function leftoverAt(dir: string, path: string, now: number): Leftover {
  const [stats, name] = [
    lstatSync(join(dir, path), { throwIfNoEntry: false }),
    path.split('/').pop(),
  ];
  const inside = stats?.isDirectory() ? entriesIn(join(dir, path)) : [];
  const bytes = inside.reduce(
    (total, entry) => total + leftoverAt(dir, `${path}/${entry.name}`, now).bytes,
    stats?.isFile() ? stats.size : 0,
  );
  const abandoned = writerHasEnded(name ?? '') || (stats?.mtimeMs ?? now) < now - WEEK_MS;
  return { path, bytes, abandoned };
}

/** Half-written files and work folders. */
export function findDrafts(dir: string, folders: readonly string[], now: number): Leftover[] {
  return folders.flatMap((folder) =>
    entriesIn(join(dir, folder))
      .filter(({ name }) => isDraft(name))
      .map(({ name }) => leftoverAt(dir, folder ? `${folder}/${name}` : name, now)),
  );
}

/** The Parquet files of a table, without hidden ones and those of a table inside it. */
export function findDataFiles(dir: string, now: number, prefix = ''): Leftover[] {
  return entriesIn(join(dir, prefix)).flatMap((entry) => {
    const path = prefix + entry.name;
    if (/^[_.][^=]*$/.test(entry.name)) return [];
    if (entry.isDirectory())
      return existsSync(join(dir, path, LOG_FOLDER)) ? [] : findDataFiles(dir, now, `${path}/`);
    return entry.isFile() && path.endsWith('.parquet') ? leftoverAt(dir, path, now) : [];
  });
}
