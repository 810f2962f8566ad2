import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { runJob, type LoadedJob } from '@mw/mapreduce';
import { loadJob } from '@mw/mapreduce/internal';
import type { Column, FileSet, Row } from '@mw/partitioned-store';
import { OUTPUTS, type SkewEngine, type Trial } from './engine.js';
import { jobPath } from '../job-path.js';
import { SHUFFLE_MEMORY } from '../limits.js';

const INPUT: readonly Column[] = [
  { name: 'dt', type: 'date' },
  { name: 'event_time', type: 'timestamp' },
  { name: 'is_valid', type: 'boolean' },
  ...['campaign_id', 'event_id', 'event_type', 'user_id', 'advertiser_id'].map((name): Column => ({
    name,
    type: 'string',
  })),
  ...['impression_cents', 'click_cents'].map((name): Column => ({ name, type: 'integer' })),
];

/** As one table, in which the columns that a file lacks are NULL. */
function inputOf({ workload, data }: Trial): FileSet {
  const paths = workload === 'join' ? [data.campaigns, ...data.events] : data.events;
  const files = paths.map((path) => ({ path, partition: {}, size: statSync(path).size }));
  return { dir: '.', columns: INPUT, partitionBy: [], files };
}

/** `@mw/mapreduce`, on worker threads. */
export function mapReduceEngine(workers = availableParallelism()): SkewEngine {
  const jobs = new Map<string, LoadedJob>();
  return {
    name: 'mw',
    workers,
    cures: ['salt', 'adaptive'],
    run: async (trial) => {
      const { workload, cure, data, partitions, saltBuckets, signal } = trial;
      const name = cure === 'salt' ? `${workload}-salted` : workload;
      const job = jobs.get(name) ?? (await loadJob(jobPath(name)));
      jobs.set(name, job);
      const { pairs, stages } = await runJob<string[], Row>(job, {
        workers,
        partitions,
        signal,
        memory: SHUFFLE_MEMORY,
        // In another zone the workers would run in a child process, whose memory is not measured.
        timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
        input: inputOf(trial),
        adaptive: cure === 'adaptive',
        params: { hotKey: data.hotKey, saltBuckets },
      });
      const rows = pairs.map(([[campaign = '', dt = '', advertiser = ''], measures]) => {
        const all: Row = { ...measures, dt, campaign_id: campaign, advertiser_id: advertiser };
        const cells = OUTPUTS[workload].map(({ name: column, type }) => {
          const value = all[column] ?? null;
          return [column, type === 'long' ? BigInt(value as number) : value];
        });
        return Object.fromEntries(cells) as Row;
      });
      const tasks = workload === 'simple' ? undefined : stages[0]?.partitions;
      return {
        rows,
        partitionRows: tasks?.map(({ records }) => records),
        slowestTaskMs: tasks && Math.max(...tasks.map(({ ms }) => ms)),
      };
    },
  };
}
