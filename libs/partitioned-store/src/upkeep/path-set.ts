import { basename, isAbsolute, posix } from 'node:path';

/**
 * A set of paths that treats two paths as equal whenever they might name the same file. The
 * opposite mistake would delete a file that is needed.
 */
export class PathSet {
  readonly #keys = new Set<string>();

  constructor(paths: Iterable<string> = []) {
    for (const path of paths) this.add(path);
  }

  add(logged: string): void {
    // A writer on Windows may have logged its own separator.
    const path = logged.replaceAll('\\', '/');
    // Through a link, a path that leaves the table's folder may come back into it.
    const roundabout = isAbsolute(path) || path.split('/').includes('..');
    this.#keys.add(fold(roundabout ? `*${basename(path)}` : posix.normalize(path)));
  }

  has(found: string): boolean {
    const path = found.replaceAll('\\', '/');
    return this.#keys.has(fold(path)) || this.#keys.has(fold(`*${basename(path)}`));
  }
}

/** Some file systems ignore letter case, how an accent is encoded, and dots or spaces that end a name. */
const fold = (path: string) =>
  path
    .normalize()
    .toLowerCase()
    .replace(/[. ]+\//g, '/');
