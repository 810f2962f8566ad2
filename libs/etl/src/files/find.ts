import { existsSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { isSideFile, portableGlob } from '@mw/partitioned-store/internal';
import { glob } from 'tinyglobby';
import { deltaFiles, isDeltaInput, type DeltaInput } from '../formats/delta.js';
import type { Source } from '../source/declaration.js';
import { DELTA_LOG, foldersAboveParquet, insideDeltaTable } from './inside-delta.js';
import type { FileRef } from './read.js';
import { expandZips } from './zip.js';

interface FindOptions {
  /** A folder to leave out: the warehouse is never its own input. */
  readonly except?: string;
  readonly tables: readonly DeltaInput[];
  readonly signal?: AbortSignal;
}

/**
 * The files that some paths, folders or globs stand for, in path order. Letter case is ignored in
 * a glob. Hidden files and writers' side files are left out.
 */
export async function findFiles(
  root: string,
  source: Source,
  options: FindOptions,
): Promise<FileRef[]> {
  const { format, endpoint, region, anonymous, zip_entries: entries } = source;
  const { tables, signal } = options;
  const found = new Map<string, FileRef>();
  for (const pattern of source.files) {
    if (isDeltaInput(root, pattern, format)) continue;
    const files = pattern.startsWith('s3://')
      ? await (
          await import('./s3.js')
        ).listObjects(pattern, { endpoint, region, anonymous, signal })
      : await listLocal(root, pattern, options);
    for (const file of files) found.set(file.path, file);
  }
  const files = await expandZips([...found.values()], { entries, skip: isSideFile, signal });
  return [...files, ...tables.flatMap(deltaFiles)].sort((a, b) => (a.path < b.path ? -1 : 1));
}

const slashed = (path: string) => path.replaceAll(sep, '/');

async function listLocal(
  root: string,
  pattern: string,
  { except, tables }: FindOptions,
): Promise<FileRef[]> {
  const fileAt = (location: string) => ({ location, path: slashed(relative(root, location)) });
  const isBelow = (folder: string | undefined, location: string) =>
    folder !== undefined && location.startsWith(resolve(folder) + sep);

  // A name that exists is taken as it is, even with brackets in it.
  const literal = resolve(root, pattern);
  const stats = statSync(literal, { throwIfNoEntry: false });
  if (stats?.isFile()) return isBelow(except, literal) ? [] : [fileAt(literal)];

  const from = stats ? { pattern: '**', cwd: literal } : portableGlob(pattern, root);
  const matches = await glob(from.pattern, {
    cwd: from.cwd,
    absolute: true,
    expandDirectories: false,
    caseSensitiveMatch: false,
  });
  // A table that the source also names is read through its log.
  const leftOut = [except, ...tables.map(({ table }) => table.dir)];
  const locations = matches
    .map((match) => resolve(match))
    .filter((location) => !leftOut.some((folder) => isBelow(folder, location)))
    .filter((location) => !isSideFile(slashed(relative(from.cwd, location)), from.pattern));

  const table = foldersAboveParquet(locations.map(slashed)).find((folder) =>
    existsSync(join(folder, DELTA_LOG)),
  );
  if (table !== undefined) throw insideDeltaTable(pattern, fileAt(table).path || '.');
  return locations.map(fileAt);
}
