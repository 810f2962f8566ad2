/** Runs one MapReduce job on a project's tables or on files, outside a build. */
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Input, RunOptions, RunResult } from '@mw/mapreduce';
import { MwError } from '@mw/partitioned-store';
import { didYouMean, tableNameProblem } from '@mw/partitioned-store/internal';
import { openReleaseView } from '@mw/sql-warehouse/internal';
import type { Workspace } from '../workspace.js';
import { jobModels } from './job-models.js';
import { tableSorter } from './sort-input.js';

/** How to run a job in a project. Without `input`, it reads the table that the job names. */
export type JobOptions = Omit<RunOptions, 'input' | 'table' | 'sortTable'> & {
  readonly input?: readonly string[];
};

/** @param name A model's name, the path of a module, or `wordcount`. */
export async function runProjectJob(
  workspace: Workspace,
  name: string,
  options: JobOptions,
): Promise<RunResult> {
  const { root, warehouse, config } = workspace;
  const { runJob } = await import('@mw/mapreduce');
  const { loadJob } = await import('@mw/mapreduce/internal');
  const models = await jobModels(workspace);
  const named = models.filter(
    (model) => model.name === name || basename(model.file, '.ts') === name,
  );
  const isModule = name === 'wordcount' || existsSync(name);
  const [model, second] = named;
  if (second || (!model && !isModule)) {
    const hint = second
      ? `Say which: ${named.map((each) => each.name).join(' or ')}.`
      : didYouMean(
          name,
          models.map((each) => each.name),
        );
    throw new MwError(
      'NO_JOB',
      `${second ? 'more than one' : 'no'} job module or model is named ${name}`,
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
