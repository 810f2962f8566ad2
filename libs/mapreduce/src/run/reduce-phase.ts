/** Runs one stage's reduce tasks, and then merges the parts of any key that was split. */
import type { Execution } from './execution.js';
import { bytesIn, recordsIn, type Segment } from '../shuffle/run-file.js';
import { balance } from '../skew/balance.js';
import { totalOf, type PartitionStatistics } from './statistics.js';
import type { Piece } from '../tasks/protocol.js';

export async function reducePhase(
  execution: Execution,
  stage: number,
  shuffle: readonly (readonly Segment[])[],
) {
  const { job, pool, setting, table, onProgress } = execution;
  const { tasks, heavyKeys } = balance(shuffle, job.splitting[stage] ?? 'whole');
  const run = async (partition: number, pieces: readonly Piece[]) => {
    const place = () => ({
      phase: 'reduce' as const,
      stage: job.partitions.length > 1 ? stage + 1 : undefined,
      at: `in partition ${partition}`,
    });
    if (pieces.every(({ segments }) => segments.length === 0)) return [];
    return [
      await pool.run(job.name, setting, 'reduce', { stage, partition, pieces, table }, { place }),
    ];
  };

  let done = 0;
  const sized = tasks.map((pieces, partition) => {
    const segments = pieces.flatMap((piece) => piece.segments);
    return { partition, pieces, records: recordsIn(segments), bytes: bytesIn(segments) };
  });
  // Start the largest tasks first, so that no large task runs alone at the end.
  const running = sized
    .toSorted((a, b) => b.bytes - a.bytes)
    .map(async (task) => {
      const ran = await run(task.partition, task.pieces);
      onProgress?.({ stage: stage + 1, phase: 'reduce', done: ++done, total: tasks.length });
      return { ...task, ran };
    });
  const finished = (await Promise.all(running)).sort((a, b) => a.partition - b.partition);

  // A split key's pairs belong after those of the task that had its first part.
  const splitKeys: { first: (typeof finished)[number]; segments: Segment[] }[] = [];
  for (const task of finished) {
    for (const [n, { part }] of task.pieces.entries()) {
      if (part?.before === 0) splitKeys.push({ first: task, segments: [] });
      if (part) splitKeys.at(-1)?.segments.push(...(task.ran[0]?.output.partials[n] ?? []));
    }
  }
  const merging = splitKeys.map(async ({ first, segments }) =>
    first.ran.push(...(await run(first.partition, [{ segments, partials: true }]))),
  );
  await Promise.all(merging);

  const partitions = finished.map(({ records, bytes, ran }): PartitionStatistics => ({
    records,
    bytes,
    keys: totalOf(ran, ({ output }) => output.keys),
    pairs: totalOf(ran, ({ output }) => output.pairs),
    ms: totalOf(ran, ({ ms }) => ms),
  }));
  return {
    partitions,
    heavyKeys,
    reduced: finished.flatMap(({ ran }) => ran.map(({ output }) => output)),
  };
}
