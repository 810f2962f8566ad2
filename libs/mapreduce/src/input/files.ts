/** Finds input files that are not part of a table. They are the ones that a source would find. */
import { existsSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import { keyValueFolders, listFiles } from '@mw/partitioned-store/files/internal';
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
  const { names, deltaTable } = await listFiles(input, '.');
  if (deltaTable !== undefined) {
    throw new MwError('BAD_INPUT', 'the input includes files of a Delta table', {
      file: deltaTable,
      hint: "Name the table's own folder, so that only its current rows are read.",
    });
  }
  if (names.length === 0 && !existsSync(input))
    throw new MwError('NO_FILES', `no file matches ${input}`);
  return names.map((name) => plainFile(name, format));
}

/** The values of folders such as `dt=2026-03-01/`. If a key repeats, the inner folder wins. */
function folderValues(name: string): Split['folders'] {
  const entries = keyValueFolders(name);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function plainFile(path: string, given: Format | undefined): Split {
  const extension = /\.(\w+?)(\.gz|\.zst)?$/i.exec(path)?.[1]?.toLowerCase() ?? '';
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
