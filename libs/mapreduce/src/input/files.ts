/** Finds input files that are not part of a table. It skips the same side files as a source. */
import { existsSync, statSync } from 'node:fs';
import { dirname, extname, isAbsolute, join, resolve, sep } from 'node:path';
import { unescape } from 'node:querystring';
import { MwError } from '@mw/partitioned-store';
import { isSideFile, portableGlob } from '@mw/partitioned-store/internal';
import type { Format, Split } from './split.js';

const FORMATS: Record<string, Format> = {
  csv: 'csv',
  tsv: 'csv',
  jsonl: 'jsonl',
  ndjson: 'jsonl',
  parquet: 'parquet',
};

/** The files that a path or glob names. The default format goes by each file's name. */
export async function plainFiles(input: string, format: Format | undefined): Promise<Split[]> {
  if (statSync(input, { throwIfNoEntry: false })?.isFile()) return [plainFile(input, format)];
  const names = await matches(input);
  refuseTableFiles(names);
  return names.map((name) => plainFile(name, format));
}

async function matches(input: string): Promise<string[]> {
  const { glob } = await import('tinyglobby');
  if (existsSync(input)) {
    const names = await glob('**', { cwd: input });
    return names
      .filter((name) => !isSideFile(name))
      .sort()
      .map((name) => join(input, name));
  }
  const { pattern, cwd } = portableGlob(input, '.');
  const found = await glob(pattern, {
    cwd,
    absolute: isAbsolute(pattern),
    expandDirectories: false,
  });
  const names = found.filter((name) => !isSideFile(name.replace(/^(\.\.\/)+/, ''), pattern));
  if (names.length === 0) throw new MwError('NO_FILES', `no file matches ${input}`);
  // On Windows, the folders before the first wildcard are not part of `pattern`.
  const start = input.slice(0, input.length - pattern.length);
  return names.sort().map((name) => start + name);
}

/** A table's folder also holds the files of its earlier versions, and only its log tells which. */
function refuseTableFiles(names: readonly string[]): void {
  const parquet = names.filter((name) => extname(name).toLowerCase() === '.parquet');
  const folders = new Set(parquet.map((name) => dirname(resolve(name))));
  for (const folder of folders) {
    if (existsSync(join(folder, '_delta_log')))
      throw new MwError('BAD_INPUT', 'the input includes files of a Delta table', {
        file: folder,
        hint: "Name the table's own folder, so that only its current rows are read.",
      });
    folders.add(dirname(folder));
  }
}

/** The values of folders such as `dt=2026-03-01/`. If a key repeats, the inner folder wins. */
function folderValues(name: string): Split['folders'] {
  const entries = name
    .split('/')
    .slice(0, -1)
    .flatMap((folder) => {
      const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      const isNull = value === '' || value === '__HIVE_DEFAULT_PARTITION__';
      return key === undefined ? [] : [[unescape(key), isNull ? null : unescape(value)] as const];
    });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function plainFile(path: string, given: Format | undefined): Split {
  const extension = /\.(\w+?)(\.gz)?$/i.exec(path)?.[1]?.toLowerCase() ?? '';
  const format =
    given ?? (Object.hasOwn(FORMATS, extension) ? FORMATS[extension] : undefined) ?? 'text';
  // A job sees the name, so it is spelt the same on every system.
  const name = path.replaceAll(sep, '/');
  return {
    path: resolve(path),
    name,
    format,
    start: 0,
    end: statSync(path).size,
    whole: true,
    folders: format === 'text' ? undefined : folderValues(name),
  };
}
