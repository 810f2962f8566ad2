/** Finds the versions of the packages that a job depends on, directly or not. */
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

interface Manifest {
  readonly name?: string;
  readonly version?: string;
  readonly dependencies?: object;
  readonly peerDependencies?: object;
}

/** The folder of the package that a file under `node_modules` belongs to. */
const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

function findPackage(name: string, from: string): string | undefined {
  const folder = join(from, 'node_modules', name);
  if (existsSync(folder)) return realpathSync(folder);
  return dirname(from) === from ? undefined : findPackage(name, dirname(from));
}

/** `name@version` of the packages that hold these files, and of all that those depend on. */
export function packageVersions(files: Iterable<string>): string[] {
  const folders = new Set([...files].flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const versions = new Set<string>();
  for (const folder of folders) {
    const path = join(folder, 'package.json');
    if (!existsSync(path)) continue;
    const manifest = JSON.parse(readFileSync(path, 'utf8').trim()) as Manifest;
    versions.add(`${manifest.name ?? ''}@${manifest.version ?? ''}`);
    for (const name of Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })) {
      const found = findPackage(name, folder);
      if (found) folders.add(found);
    }
  }
  return [...versions].sort();
}
