/** Merges the small files of a warehouse's table. Digests add up, so nothing becomes stale. */
import { mergeSmallFiles, type CompactOptions } from '../upkeep/compact.js';
import type { ReleaseAction } from './release-files.js';
import type { TableVersion } from './table-version.js';
import { retryOnConflict, Warehouse } from './warehouse.js';

/**
 * Compacts a table's newest version. The result is published only if that version was, since only
 * the very rows that readers already see may be published without a build.
 */
export async function compactTable(
  warehouse: Warehouse,
  latest: TableVersion,
  options: CompactOptions,
): Promise<{ filesRemoved: number; filesAdded: number }> {
  const { name } = latest;
  if (latest.clash !== undefined) return { filesRemoved: 0, filesAdded: 0 };
  const { add, remove, digests } = await mergeSmallFiles(latest, latest.digests, options);
  if (remove.length === 0) return { filesRemoved: 0, filesAdded: 0 };

  const merged = new Set(remove.map(({ path }) => path));
  const files = [...latest.files.filter(({ path }) => !merged.has(path)), ...add];
  const next = { ...latest, files, digests, added: add };
  const compacted = await warehouse.save(name, latest, next, { direct: true });
  await replacePublished(warehouse, [[latest, compacted]], { operation: 'OPTIMIZE' });
  return { filesRemoved: remove.length, filesAdded: add.length };
}

/** Publishes each version in place of the one before, which has the same rows, if that is published. */
export async function replacePublished(
  { storage }: Warehouse,
  pairs: readonly (readonly [before: TableVersion, after: TableVersion])[],
  action: ReleaseAction,
): Promise<void> {
  if (pairs.length === 0) return;
  await retryOnConflict(async () => {
    const warehouse = await Warehouse.openToWrite(storage);
    const versions = pairs.flatMap(([{ name, number, unsaved }, after]) =>
      !unsaved && warehouse.release?.tables[name] === number ? after : [],
    );
    if (versions.length > 0) await warehouse.publish({ versions, ...action });
  });
}
