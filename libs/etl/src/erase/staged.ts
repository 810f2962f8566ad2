/** Keeps erased rows out of what a load has just read. */
import { discard } from '@mw/partitioned-store';
import { Staging } from '../keyed/staging.js';
import type { RowCounts } from '../rows/job.js';
import { shapeOf } from '../source/columns.js';
import type { ReadOptions, Work } from '../table/read-steps.js';
import { REJECTS_SHAPE } from '../table/rejects.js';
import { erasedRejects, erasedRows } from './erasures.js';
import { withoutRows } from './without-rows.js';

/** Replaces the staged files that hold any, and corrects the counts of the files that they came from. */
export async function dropErased(
  { target, tableEdits, extras, stagedRejects }: Work,
  rowCounts: Map<string, RowCounts>,
  { rejectsDir }: ReadOptions,
): Promise<void> {
  const { erasures, name, source } = target;
  if (erasures.rules.length === 0) return;
  const staging = new Staging((await target.open()).session);
  const shape = shapeOf(source, extras);
  const subtract = (
    path: string,
    kind: 'rows' | 'rejected',
    n: number,
    more?: Partial<RowCounts>,
  ) => {
    const counts = rowCounts.get(path) as RowCounts;
    rowCounts.set(path, {
      ...counts,
      ...more,
      [kind]: counts[kind] - n,
      erased: (counts.erased ?? 0) + n,
    });
  };

  await staging.attempt(async () => {
    const isErased = erasedRows(erasures, name, shape, source);
    for (const [old, { file, removed }] of await withoutRows(
      staging,
      tableEdits.added(shape),
      isErased,
    )) {
      await tableEdits.replaceAdded(old, file);
      for (const [path, n] of removed) subtract(path, 'rows', n);
    }
    const rejects = { dir: rejectsDir, ...REJECTS_SHAPE, files: [...stagedRejects] };
    const isErasedReject = erasedRejects(erasures, name, shape, source);
    for (const [old, { file, removed }] of await withoutRows(staging, rejects, isErasedReject)) {
      await discard({ dir: rejectsDir, files: [{ path: old }] });
      if (file) stagedRejects.push(file);
      for (const [path, n] of removed) subtract(path, 'rejected', n, { rejects: file });
    }
  });
}
