/** When a table gains or loses the column `_file_version`. */
import type { Reconciled } from '../files/reconcile.js';
import { FILE_VERSION } from '../source/columns.js';
import type { Source } from '../source/declaration.js';
import type { Target } from './target.js';

/**
 * A table that format 1 stored under `on_change: keep` lacks the column. It stays as it is until it
 * is reloaded or a file is overwritten, and until then `keep` makes no difference.
 * @returns The source to load, and whether every file must be read again.
 */
export function planFileVersions(
  { source, table }: Target,
  { fileChanges, missingFiles }: Reconciled,
  reload: boolean,
): { source: Source; reload: boolean } {
  const keeps = source.on_change === 'keep';
  const hasColumn = table?.columns.some(({ name }) => name === FILE_VERSION.name);
  if (reload || keeps === hasColumn) return { source, reload };
  const earlier = new Set(missingFiles.map(({ path }) => path));
  const overwritten = fileChanges.some(
    ({ kind, file }) => kind === 'rewritten' || (kind !== 'same' && earlier.has(file.path)),
  );
  return keeps && !overwritten
    ? { source: { ...source, on_change: undefined }, reload: false }
    : { source, reload: true };
}
