/** Turns a project's MapReduce jobs into models: each `.ts` file under `models/` is one. */
import { join } from 'node:path';
import { parseType, storedType } from '@mw/etl/internal';
import type { JobUse, LoadedJob, OutputColumn } from '@mw/mapreduce';
import { MwError } from '@mw/partitioned-store';
import { emptySql, fileList, identifier, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { checkShape } from '@mw/partitioned-store/internal';
import { readSqlFiles, type CodeModel, type CodeModelFile, type SqlFile } from '@mw/sql-warehouse';
import { withModelName } from '../model-names.js';
import type { Workspace } from '../workspace.js';
import { tableSorter } from './sort-input.js';
import { jobFiles } from './used-files.js';

/** Jobs run one at a time, because each already uses every core. */
let lastRun: Promise<unknown> = Promise.resolve();

/**
 * The project's job models. A file is left out if its name or folder starts with `_`, or if it is a
 * helper that another file imports.
 */
export async function jobModels(workspace: Workspace): Promise<CodeModelFile[]> {
  const { root } = workspace;
  const files = await readSqlFiles(join(root, 'models'), root, 'ts');
  const imports = files.flatMap(({ text }) => [
    ...text.matchAll(/['"]\.[^'"\n]*?([^/'"\n]+?)(?:\.[jt]s)?['"]/g),
  ]);
  const imported = new Set(imports.map(([, stem]) => stem));
  const isHelper = ({ name, text }: SqlFile) =>
    /(^|\.)_|\.(d|test|spec)$/.test(name) ||
    (imported.has(name.replace(/.*\./, '')) && !/\boutput\s*[:,]/.test(text));
  return files
    .filter((file) => !isHelper(file))
    .map(withModelName)
    .map(({ name, text, file = name }) => ({
      name,
      text,
      file,
      load: () => loadModel(workspace, file),
    }));
}

async function loadModel({ root, config, cluster }: Workspace, file: string): Promise<CodeModel> {
  // Imported here, so that a project with no jobs never loads the MapReduce engine.
  const { runJob } = await import('@mw/mapreduce');
  const { changedRead, filesUsed, loadJob } = await import('@mw/mapreduce/internal');
  const follow = (paths: readonly string[]) => paths.forEach((path) => jobFiles(root).add(path));
  const job = await loadJob(file, root, follow);
  const { input, twin, description, partition, grain, checks } = job.settings;
  if (typeof input !== 'string')
    throw new MwError('BAD_JOB', 'a model needs `input`: the name of the table that it reads');
  const columns = outputColumns(job);
  return {
    columns,
    twin,
    fingerprint: job.fingerprint,
    volatile: job.volatile,
    whyStale: (used) => {
      follow(filesUsed(used, root));
      return changedRead(used, root);
    },
    inputs: [input.toLowerCase()],
    header: { description, partition, grain, checks },
    run: async (inputs, { scratch, signal, clock, timezone = config.timezone, onUse }) => {
      const noteUse = (used: JobUse) => {
        follow(filesUsed(used, root));
        onUse?.(used);
      };
      const options = {
        input: [...inputs.values()],
        table: { dir: scratch, columns },
        memory: config.memory,
        scratch,
        cluster,
        signal,
        clock,
        timezone,
        record: { root, onUse: noteUse },
        sortTable: tableSorter(config.memory, signal),
      };
      const run = lastRun.then(() => runJob(job, options));
      lastRun = run.catch(() => undefined);
      return selectFrom((await run).files, columns);
    },
  };
}

function outputColumns({ settings: { output = {} } }: LoadedJob): OutputColumn[] {
  const columns = Object.entries(output).map(([name, text]) => {
    const type = typeof text === 'string' ? parseType(text) : undefined;
    if (type) return { name, type: storedType(type), json: type === 'json' };
    throw new MwError('BAD_JOB', `the column ${name} of \`output\` has no type called "${text}"`, {
      hint: 'Use text, integer, decimal(p,s), double, boolean, date, timestamp or json.',
    });
  });
  if (columns.length === 0)
    throw new MwError('BAD_JOB', 'a model needs `output`: its columns and their types');
  checkShape({ columns, partitionBy: [] });
  return columns;
}

/** The workers have checked that each text fits its column, so these casts round nothing. */
function selectFrom(files: readonly string[], columns: readonly OutputColumn[]): string {
  if (files.length === 0) return emptySql(columns);
  const list = columns.map(
    ({ name, type }, n) => `cells[${n + 1}]::${sqlType(type)} as ${identifier(name)}`,
  );
  return `select ${list.join(', ')} from read_json(${fileList(files)}, format = 'newline_delimited',
    hive_partitioning = false, maximum_object_size = 67108864, columns = {cells: 'varchar[]'})`;
}
