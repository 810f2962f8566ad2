import { statSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { glob } from 'tinyglobby';
import type { FileRef } from './bytes.js';

/** Files that tools leave beside data: Hadoop's marker, Office's lock, Windows' thumbnails. */
const LITTER = /(^|\/)(_SUCCESS|~\$[^/]*|Thumbs\.db|desktop\.ini)$/;

/**
 * The files that some paths, folders or globs stand for, in path order. Letter case is ignored in
 * a glob, and hidden files are left out.
 * @param except A folder to leave out: the warehouse is never its own input.
 */
export async function findFiles(
  root: string,
  patterns: readonly string[],
  except?: string,
): Promise<FileRef[]> {
  const found = new Set<string>();
  for (const pattern of patterns) {
    // A name that exists is taken as it is, even with brackets in it.
    const literal = resolve(root, pattern);
    const stats = statSync(literal, { throwIfNoEntry: false });
    const options = { absolute: true, expandDirectories: false };
    const matches = stats?.isFile()
      ? [literal]
      : stats
        ? await glob('**', { ...options, cwd: literal })
        : await glob(pattern, { ...options, cwd: root, caseSensitiveMatch: false });
    for (const match of matches) if (!LITTER.test(match)) found.add(resolve(match));
  }
  return [...found]
    .filter((location) => except === undefined || !location.startsWith(resolve(except) + sep))
    .map((location) => ({ location, path: relative(root, location).replaceAll(sep, '/') }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
