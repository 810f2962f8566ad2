/** Turns what a run names as its input into whole files. */
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { didYouMean, MwError, openTable, prune, type FileSet } from '@mw/partitioned-store';
import type { JobSettings } from '../job.js';
import type { Format, Split } from './split.js';

/** A file, a glob, a folder tree, a Delta table's folder, or a snapshot of a table. */
export type Input = string | FileSet;

const FORMATS: Record<string, Format> = {
  csv: 'csv',
  tsv: 'csv',
  jsonl: 'jsonl',
  ndjson: 'jsonl',
  parquet: 'parquet',
};

export async function findInputs(inputs: readonly Input[], job: JobSettings): Promise<Split[]> {
  const found: Split[][] = [];
  for (const input of inputs) {
    if (typeof input !== 'string') found.push(tableFiles(input, job));
    else if (existsSync(join(input, '_delta_log')))
      found.push(tableFiles(await openTable(input), job));
    else if (job.where)
      throw new MwError('BAD_INPUT', 'the job has a `where`, which only a table can apply', {
        file: input,
      });
    else found.push((await matches(input)).map((name) => plainFile(name, job.format)));
  }
  // A file that two inputs name is still read once.
  return [...new Map(found.flat().map((file) => [file.path, file])).values()];
}

async function matches(input: string): Promise<string[]> {
  const stats = statSync(input, { throwIfNoEntry: false });
  if (stats?.isFile()) return [input];
  const { glob } = await import('tinyglobby');
  // As in Hadoop, names that start with a dot or an underscore are not data.
  if (stats)
    return (await glob('**', { cwd: input, ignore: ['**/_*', '**/_*/**'] }))
      .sort()
      .map((name) => join(input, name));
  const names = await glob(input, { absolute: isAbsolute(input), expandDirectories: false });
  if (names.length === 0) throw new MwError('NO_FILES', `no file matches ${input}`);
  return names.sort();
}

function plainFile(name: string, format: Format | undefined): Split {
  const extension = /\.(\w+?)(\.gz)?$/i.exec(name)?.[1]?.toLowerCase() ?? '';
  const byName = Object.hasOwn(FORMATS, extension) ? FORMATS[extension] : undefined;
  return {
    path: resolve(name),
    name,
    format: format ?? byName ?? 'text',
    start: 0,
    end: statSync(name).size,
    whole: true,
  };
}

function tableFiles(table: FileSet, { columns: wanted, where = {} }: JobSettings): Split[] {
  const names = table.columns.map(({ name }) => name);
  const unknown = wanted?.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new MwError('UNKNOWN_COLUMN', `the input has no column ${unknown}`, {
      hint: didYouMean(unknown, names),
    });
  }
  const columns = table.columns.filter(({ name }) => wanted?.includes(name) ?? true);
  return prune(table, where)
    .files.map((file): Split => {
      const { path, size, partition } = file;
      const location = resolve(table.dir, path);
      return {
        path: location,
        name: relative('.', location),
        format: 'parquet',
        start: 0,
        end: size,
        whole: true,
        table: { dir: table.dir, columns, partitionBy: table.partitionBy, file, partition },
      };
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** A path with its links followed, as far as it exists. */
function real(path: string): string {
  const full = resolve(path);
  return existsSync(full) ? realpathSync(full) : join(real(dirname(full)), basename(full));
}

/** Refuses to write over an input, or where the next run would read it. */
export function checkApart(
  output: string,
  inputs: readonly Input[],
  files: readonly string[],
): void {
  const target = real(output);
  const taken = [
    ...inputs.map((input) => (typeof input === 'string' ? input : input.dir)),
    ...files,
  ];
  const clash = taken.find((path) => `${target}${sep}`.startsWith(join(real(path), sep)));
  if (clash === undefined) return;
  throw new MwError('OUTPUT_IN_INPUT', `the output is, or is inside, the input ${clash}`, {
    file: output,
    hint: 'Write it somewhere else.',
  });
}
