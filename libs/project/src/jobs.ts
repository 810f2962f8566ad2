/** Plugs MapReduce jobs into a project: a `.ts` file under `models/` is a model. */
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parseType, storedType } from '@mw/etl';
import type { Input, JobUse, LoadedJob, OutputColumn, RunOptions, RunResult } from '@mw/mapreduce';
import { MwError } from '@mw/partitioned-store';
import { checkShape, didYouMean, tableNameProblem } from '@mw/partitioned-store/internal';
import { fileList, identifier, emptySql, sqlType } from '@mw/partitioned-store/duckdb';
import { readSqlFiles, type CodeModel, type CodeModelFile, type SqlFile } from '@mw/sql-warehouse';
import { openReleaseView } from '@mw/sql-warehouse/internal';
import { jobFiles } from './job-files.js';
import { tableSorter } from './job-input.js';
import type { Workspace } from './workspace.js';

/** How to run a job in a project. Without `input`, it reads the table that the job names. */
export type JobOptions = Omit<RunOptions, 'input' | 'table' | 'sortTable'> & {
  readonly input?: readonly string[];
};

/** A project with no jobs never loads the engine. */
const engine = () => import('@mw/mapreduce');

/** Each job already uses every core, so they take turns. */
let lastRun: Promise<unknown> = Promise.resolve();

/** A file is no model if its name or folder starts with `_`, or if it only serves another's import. */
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
    .map(({ name, text, file = name }) => ({
      name,
      text,
      file,
      load: () => loadModel(workspace, file),
    }));
}

async function loadModel({ root, config, cluster }: Workspace, file: string): Promise<CodeModel> {
  const { changedRead, filesUsed, loadJob, runJob } = await engine();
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

export async function runProjectJob(
  workspace: Workspace,
  name: string,
  options: JobOptions,
): Promise<RunResult> {
  const { root, warehouse, config } = workspace;
  const { loadJob, runJob } = await engine();
  const models = await jobModels(workspace);
  const named = models.filter(
    (model) => model.name === name || basename(model.file, '.ts') === name,
  );
  const isModule = name === 'wordcount' || existsSync(name);
  const [model, rival] = named;
  if (rival || (!model && !isModule)) {
    const hint = rival
      ? `Say which: ${named.map((each) => each.name).join(' or ')}.`
      : didYouMean(
          name,
          models.map((each) => each.name),
        );
    throw new MwError(
      'NO_JOB',
      `${rival ? 'more than one' : 'no'} job module or model is named ${name}`,
      { hint },
    );
  }
  const job = await loadJob(model?.file ?? (existsSync(name) ? resolve(name) : name), root);

  const wanted = options.input ?? job.settings.input ?? [];
  const view = await openReleaseView(warehouse);
  const input: Input[] = [];
  for (const each of [wanted].flat()) {
    const isTable =
      !options.input || (!existsSync(each) && !tableNameProblem(each) && view.names.includes(each));
    input.push(isTable ? await view.open(each.toLowerCase()) : each);
  }
  if (input.length === 0)
    throw new MwError('BAD_OPTION', `${name} names no table, so it needs an input`);
  return runJob(job, {
    ...options,
    input,
    timezone: options.timezone ?? config.timezone,
    sortTable: tableSorter(config.memory, options.signal),
    memory: options.memory ?? config.memory,
    scratch: options.scratch ?? workspace.engine.scratch,
  });
}
