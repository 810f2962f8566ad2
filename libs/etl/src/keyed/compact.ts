/** Merges the small files of the rows that a keyed source keeps apart. */
import { mergeSmallFiles, replacePublished, STATE_FILES } from '@mw/partitioned-store/internal';
import type { TableVersion, Warehouse } from '@mw/partitioned-store/internal';
import { allRowsOf, KEYED } from './state.js';

/** No row changes, so the result is published if `latest` was. */
export async function compactKeptRows(
  warehouse: Warehouse,
  latest: TableVersion,
  options: Parameters<typeof mergeSmallFiles>[2],
): Promise<{ filesRemoved: number; filesAdded: number }> {
  const keyed = KEYED.read(latest);
  if (!keyed?.rows || latest.clash !== undefined) return { filesRemoved: 0, filesAdded: 0 };
  const { add, remove, digests } = await mergeSmallFiles(
    allRowsOf(latest),
    keyed.rows.digests,
    options,
  );
  if (remove.length > 0) {
    const files = [...keyed.rows.files.filter((file) => !remove.includes(file)), ...add];
    const state = {
      ...latest.state,
      ...KEYED.write({ ...keyed, rows: { ...keyed.rows, files, digests } }),
      ...STATE_FILES.write(files.map(({ path }) => path)),
    };
    const next = await warehouse.save(latest.name, latest, { ...latest, state, added: add });
    await replacePublished(warehouse, [[latest, next]], { operation: 'OPTIMIZE' });
  }
  return { filesRemoved: remove.length, filesAdded: add.length };
}
