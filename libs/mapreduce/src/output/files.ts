/** A run's files. Each is written as a draft, and takes its place only once all are complete. */
import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { makeFolder, movePath, removeTemporary } from '@mw/partitioned-store';
import type { Execution } from '../run/execution.js';
import { segmentsOf, type StageOutcome } from '../run/stages.js';
import type { Segment } from '../shuffle/run-file.js';
import { SAMPLE_SIZE } from '../tasks/protocol.js';

/** A file to write, and how to fill its draft. */
export type Product = readonly [path: string, fill: (draft: string) => Promise<unknown>];

export function sortedFile(
  { job, pool, setting }: Execution,
  path: string,
  segments: readonly Segment[],
  csvHeader?: string[],
): Product {
  const place = () => ({ phase: 'output' as const, at: `in ${path}` });
  return [
    path,
    (draft) =>
      pool.run(job.name, setting, 'write', { segments, path: draft, csvHeader }, { place }),
  ];
}

/** Three files for each stage. Those of a later stage have its number in their names. */
export function phaseFiles(
  execution: Execution,
  dir: string,
  stages: readonly StageOutcome[],
): Product[] {
  const job = basename(execution.job.name).replace(/\.[cm]?[jt]s$/, '');
  return stages.flatMap(({ mapped, reduced }, index): Product[] => {
    const path = (phase: string) =>
      join(dir, `${job}${index > 0 ? `_stage${index + 1}` : ''}_${phase}_output.csv`);
    const traced = (phase: 'shuffle' | 'reduce') =>
      segmentsOf(reduced.flatMap(({ trace }) => trace?.[phase] ?? []));
    const sample = [
      ['key', 'value'],
      ...mapped.flatMap((each) => each.sample).slice(0, SAMPLE_SIZE),
    ];
    const writeSample = async (draft: string) => {
      const { default: Papa } = await import('papaparse');
      await writeFile(draft, `${Papa.unparse(sample, { newline: '\n' })}\n`);
    };
    return [
      [path('map'), writeSample],
      sortedFile(execution, path('shuffle'), traced('shuffle'), ['key', 'value_count']),
      sortedFile(execution, path('reduce'), traced('reduce'), ['key', 'reduced_value']),
    ];
  });
}

/** @param drafts Collects what was begun, for the caller to remove once no worker can write. */
export async function deliver(
  products: readonly Product[],
  scratch: string,
  drafts: string[],
): Promise<void> {
  const finishes = [];
  for (const [path, fill] of products) {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A pipe or a device is written to, never replaced.
    const device = existing !== undefined && !existing.isFile();
    const target = existing && !device ? await realpath(path) : path;
    if (!existing) await makeFolder(dirname(target));
    const draft = join(device ? scratch : dirname(target), `.${randomUUID()}.tmp`);
    drafts.push(draft);
    await fill(draft);
    finishes.push(() =>
      device
        ? pipeline(createReadStream(draft), createWriteStream(target))
        : movePath(draft, target),
    );
  }
  for (const finish of finishes) await finish();
}

export async function removeAll(paths: readonly string[]): Promise<void> {
  for (const path of paths) await removeTemporary(path);
}
