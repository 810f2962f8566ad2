/** Computes some partitions of a model into staged files, whichever kind of model it is. */
import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import {
  makeWorkFolder,
  placed,
  type Cluster,
  type FileSet,
  type PartitionKey,
} from '@mw/partitioned-store';
import type { Engine } from '@mw/partitioned-store/duckdb';
import type { Binding } from './bind.js';
import { divide, runOnCluster, tasksWanted } from './distribute.js';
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
  /** The partitions of `scope` that can be named beforehand. */
  readonly keys?: readonly PartitionKey[];
  readonly remote?: Remote;
}

/** A cluster, and how DuckDB is set up for its tasks. */
export interface Remote {
  readonly cluster: Cluster;
  readonly memory: string | undefined;
  readonly warehouse: string;
}

export async function compute(
  engine: Engine,
  { model, binding, scope, inputs, dir, signal, keys = [], remote }: Computation,
): Promise<TaskResult> {
  const { program } = model;
  const scratch = program && (await makeWorkFolder(engine.scratch));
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
    // A program uses the cluster by itself, and leaves only its rows to be staged.
    if (!remote || program)
      return await engine.session((session) => runTask(session, task), signal);
    const { cluster, memory, warehouse } = remote;
    const tasks = divide(binding, scope, keys, tasksWanted(cluster, task)).map((part) =>
      taskFor(task, binding, part, inputs),
    );
    return await runOnCluster(cluster, tasks, {
      timezone: engine.timezone,
      memory,
      confineTo: [resolve(warehouse)],
      signal,
    });
  } catch (error) {
    signal?.throwIfAborted();
    throw program ? placed(error, { file: model.file }) : locate(error, model);
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}
