import { statSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { glob } from 'tinyglobby';
import type { FileRef } from './bytes.js';
import type { Source } from './source.js';
import { deltaFiles, isDeltaInput, type DeltaInput } from './typed/delta.js';

/** Files that tools leave beside data: Hadoop's marker, Office's lock, Windows' thumbnails. */
const LITTER = /(^|\/)(_SUCCESS|~\$[^/]*|Thumbs\.db|desktop\.ini)$/;

/**
 * The files that some paths, folders or globs stand for, in path order. Letter case is ignored in
 * a glob, and hidden files are left out.
 * @param options.except A folder to leave out: the warehouse is never its own input.
 */
export async function findFiles(
  root: string,
  { files: patterns, format, endpoint, region }: Source,
  {
    except,
    tables,
    signal,
  }: { except?: string; tables: readonly DeltaInput[]; signal?: AbortSignal },
): Promise<FileRef[]> {
  const found = new Set<string>();
  const remote = new Map<string, FileRef>();
  for (const pattern of patterns) {
    if (isDeltaInput(root, pattern, format)) continue;
    if (pattern.startsWith('s3://')) {
      const { listObjects } = await import('./s3.js');
      for (const object of await listObjects(pattern, { endpoint, region, signal })) {
        if (!LITTER.test(object.path)) remote.set(object.path, object);
      }
      continue;
    }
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
  const local = [...found]
    .filter((location) => except === undefined || !location.startsWith(resolve(except) + sep))
    .map((location) => ({ location, path: relative(root, location).replaceAll(sep, '/') }));
  return [...local, ...remote.values(), ...tables.flatMap(deltaFiles)].sort((a, b) =>
    a.path < b.path ? -1 : 1,
  );
}
