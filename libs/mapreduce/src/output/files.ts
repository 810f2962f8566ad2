/** Writes a run's output files under temporary names, and renames them once all are complete. */
import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { makeFolder, movePath, removeTemporary } from '@mw/partitioned-store/internal';
import type { Execution } from '../run/execution.js';
import { segmentsOf, type StageOutcome } from '../run/stages.js';
import type { Segment } from '../shuffle/run-file.js';
import { SAMPLE_SIZE } from '../tasks/protocol.js';

/** An output file's path, and a function that writes its content to a temporary path. */
export type OutputFile = readonly [path: string, fill: (temporary: string) => Promise<unknown>];

export function sortedFile(
  { job, pool, setting }: Execution,
  path: string,
  segments: readonly Segment[],
  csvHeader?: string[],
): OutputFile {
  const place = () => ({ phase: 'output' as const, at: `in ${path}` });
  return [
    path,
    (temporary) =>
      pool.run(job.name, setting, 'write', { segments, path: temporary, csvHeader }, { place }),
  ];
}

/** Three files for each stage. Those of a later stage have its number in their names. */
export function phaseFiles(
  execution: Execution,
  dir: string,
  stages: readonly StageOutcome[],
): OutputFile[] {
  const job = basename(execution.job.name).replace(/\.[cm]?[jt]s$/, '');
  return stages.flatMap(({ mapped, reduced }, index): OutputFile[] => {
    const path = (phase: string) =>
      join(dir, `${job}${index > 0 ? `_stage${index + 1}` : ''}_${phase}_output.csv`);
    const traced = (phase: 'shuffle' | 'reduce') =>
      segmentsOf(reduced.flatMap(({ trace }) => trace?.[phase] ?? []));
    const sample = [
      ['key', 'value'],
      ...mapped.flatMap((each) => each.sample).slice(0, SAMPLE_SIZE),
    ];
    const writeSample = async (temporary: string) => {
      const { default: Papa } = await import('papaparse');
      await writeFile(temporary, `${Papa.unparse(sample, { newline: '\n' })}\n`);
    };
    return [
      [path('map'), writeSample],
      sortedFile(execution, path('shuffle'), traced('shuffle'), ['key', 'value_count']),
      sortedFile(execution, path('reduce'), traced('reduce'), ['key', 'reduced_value']),
    ];
  });
}

/**
 * @param temporaries Collects the temporary files. The caller removes them after the workers stop.
 */
export async function writeOutputs(
  outputs: readonly OutputFile[],
  scratch: string,
  temporaries: string[],
): Promise<void> {
  const finishes = [];
  for (const [path, fill] of outputs) {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A pipe or a device is written to, never replaced.
    const device = existing !== undefined && !existing.isFile();
    const target = existing && !device ? await realpath(path) : path;
    if (!existing) await makeFolder(dirname(target));
    const temporary = join(device ? scratch : dirname(target), `.${randomUUID()}.tmp`);
    temporaries.push(temporary);
    await fill(temporary);
    finishes.push(() =>
      device
        ? pipeline(createReadStream(temporary), createWriteStream(target))
        : movePath(temporary, target),
    );
  }
  for (const finish of finishes) await finish();
}

export async function removeAll(paths: readonly string[]): Promise<void> {
  for (const path of paths) await removeTemporary(path);
}
