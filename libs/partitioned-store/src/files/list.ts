/** The files on a disk that a path, a folder or a glob stands for. */
import { dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { localKind } from '../storage/local-files.js';
import { portableGlob } from '../storage/platform.js';
import { DELTA_LOG, foldersOfData } from './delta-folders.js';
import { isSideFile } from './side-files.js';

interface Listing {
  /** In order. Each starts as the input does, so it is relative to the root if that is. */
  readonly names: readonly string[];
  /** The folder of a Delta table that the input reaches into. Its files must not be read as they are. */
  readonly deltaTable?: string;
}

/**
 * A name that exists is taken as it is, even with brackets in it. A glob ignores letter case.
 * Hidden files and writers' side files are left out.
 * @param except Folders whose files are left out too.
 */
export async function listFiles(
  input: string,
  root: string,
  except: readonly string[] = [],
): Promise<Listing> {
  const kind = localKind(resolve(root, input));
  if (kind === 'file') return { names: [input] };

  const { glob } = await import('tinyglobby');
  const { pattern, cwd } = kind
    ? { pattern: '**', cwd: resolve(root, input) }
    : portableGlob(input, root);
  const found = await glob(pattern, {
    cwd,
    absolute: isAbsolute(pattern),
    expandDirectories: false,
    caseSensitiveMatch: false,
  });
  // On Windows, the folders before the first wildcard are not part of `pattern`.
  const start = input.slice(0, input.length - pattern.length);
  const nameOf = (path: string) => (kind ? join(input, path) : start + path);
  const locate = (path: string) => resolve(root, nameOf(path));

  const excepted = except.map((folder) => resolve(folder) + sep);
  const isWanted = (location: string) => !excepted.some((folder) => location.startsWith(folder));
  const matches = found.filter((path) => isWanted(locate(path))).sort();
  const folders = foldersOfData(matches, pattern).map(locate);
  // In our own tables, `t/*.parquet` matches nothing. That is no reason to call the table empty.
  if (/\.parquet$/i.test(input) && found.length === 0) folders.push(resolve(root, dirname(input)));
  return {
    names: matches.filter((path) => !isSideFile(path, pattern)).map(nameOf),
    deltaTable: tableAtOrAbove(folders.filter((folder) => isWanted(folder + sep))),
  };
}

function tableAtOrAbove(start: readonly string[]): string | undefined {
  const folders = new Set(start);
  for (const folder of folders) {
    if (localKind(folder) === 'folder' && localKind(join(folder, DELTA_LOG))) return folder;
    folders.add(dirname(folder));
  }
  return undefined;
}
