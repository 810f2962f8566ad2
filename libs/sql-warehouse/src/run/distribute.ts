/** Divides a model's stale partitions among a cluster's tasks. */
import { discard, type Cluster, type PartitionKey } from '@mw/partitioned-store';
import type { Binding } from '../model/bind.js';
import { dayNumber, dayText } from '../plan/reach/day-map.js';
import { isDirect } from '../plan/reach/ways.js';
import { includes, listed, split, union, type Scope } from '../plan/scope.js';
import type { Task, TaskResult } from './task.js';

/**
 * The most Parquet that one task should read. Larger inputs get more tasks than the cluster has
 * slots.
 */
const TASK_BYTES = 2 ** 29;

/**
 * A model that reads all of every input is not divided, since each task would repeat all of the
 * work.
 */
export const isDivisible = ({ byPartition, inputs }: Binding): boolean =>
  byPartition !== undefined && [...inputs.keys()].some((name) => isDirect(byPartition, name));

/**
 * Divides `scope` into parts that don't overlap, each with a run of neighbouring `keys`.
 * @param keys The partitions of `scope` that could be named beforehand. There may be others.
 */
export function divide(
  binding: Binding,
  scope: Scope,
  keys: readonly PartitionKey[],
  wanted: number,
): Scope[] {
  const { columns, partitionBy } = binding.shape;
  const named = keys.filter((key) => key !== null);
  const count = Math.min(wanted, named.length);
  if (count < 2 || !isDivisible(binding)) return [scope];
  const startOf = (n: number) => Math.ceil((n * named.length) / count);
  const each = (make: (n: number) => Scope) =>
    Array.from({ length: count }, (_, n) =>
      n === 0 && includes(scope)(null) ? union(make(n), listed([null])) : make(n),
    );

  if (columns.find(({ name }) => name === partitionBy[0])?.type === 'date') {
    return each((n) => {
      const next = named[startOf(n + 1)];
      return split(scope, {
        from: n === 0 ? undefined : named[startOf(n)],
        to: next && dayText(dayNumber(next) - 1),
      }).inside;
    });
  }
  const complete =
    scope === 'all' ? binding.origins && named : scope.keys.filter((key) => key !== null);
  if (complete?.length !== named.length) return [scope];
  return each((n) => listed(named.slice(startOf(n), startOf(n + 1))));
}

export function tasksWanted({ slots }: Cluster, { inputs }: Task): number {
  const bytes = Object.values(inputs)
    .flatMap(({ files }) => files)
    .reduce((total, { size }) => total + size, 0);
  return Math.max(slots, Math.ceil(bytes / TASK_BYTES));
}

/**
 * Runs the tasks and merges their results. If any task fails, the files of the others are removed.
 */
export async function runOnCluster(
  cluster: Cluster,
  tasks: readonly Task[],
  how: Parameters<Cluster['runTasks']>[2],
): Promise<TaskResult> {
  const outcomes = await cluster.runTasks<TaskResult>('model', tasks, how);
  const results = outcomes.flatMap(({ result }) => result ?? []);
  const [{ dir, shape }] = tasks as [Task];
  const staged = { dir, ...shape, files: results.flatMap((result) => result.staged.files) };
  const failure = outcomes.find(({ error }) => error)?.error;
  if (!failure)
    return {
      staged,
      replaced: results[0]?.replaced,
      holding: results[0]?.holding,
      digests: Object.fromEntries(results.flatMap(({ digests }) => Object.entries(digests))),
    };
  await discard(staged);
  throw failure;
}
