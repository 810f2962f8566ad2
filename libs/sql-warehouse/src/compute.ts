/** Computes some partitions of a model into staged files, whichever kind of model it is. */
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { placed, type FileSet } from '@mw/partitioned-store';
import type { Engine } from '@mw/partitioned-store/duckdb';
import type { Binding } from './bind.js';
import type { Model } from './model.js';
import type { Scope } from './scope.js';
import { locate } from './sql-file.js';
import { runTask, taskFor, type TaskResult } from './task.js';

export interface Computation {
  readonly model: Model;
  readonly binding: Binding;
  readonly scope: Scope;
  readonly inputs: ReadonlyMap<string, FileSet>;
  readonly dir: string;
  readonly signal: AbortSignal | undefined;
}

export async function compute(
  engine: Engine,
  { model, binding, scope, inputs, dir, signal }: Computation,
): Promise<TaskResult> {
  const { program } = model;
  const scratch = program && (await mkdtemp(join(engine.scratch, 'program-')));
  try {
    const task =
      program && scratch
        ? taskFor(
            { sql: await program.run(inputs, { scratch, signal }), dir },
            binding,
            scope,
            new Map(),
          )
        : taskFor({ sql: model.sql, dir }, binding, scope, inputs);
    return await engine.session((session) => runTask(session, task), signal);
  } catch (error) {
    signal?.throwIfAborted();
    throw program ? placed(error, { file: model.file }) : locate(error, model);
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}
