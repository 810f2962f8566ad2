/**
 * Turns a warehouse of format 1 into one of format 2. Until the new release is written, it adds only
 * files that both formats ignore, so it can be killed at any point. What it writes depends only on
 * the commits of format 1, so writers that migrate side by side agree, however far ahead one is.
 */
import { MwError } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import { copyHeldFiles, readFormat1Table, withPaths } from './format-1-table.js';
import type { Format1Table } from './format-1-table.js';
import { newestRelease, releaseConflict, writeRelease } from './release-files.js';
import type { StoredRelease } from './release-files.js';
import { tablesWithFolders } from './table-names.js';
import { recordOf, type VersionRecord } from './table-version.js';
import { writeVersion } from './version-files.js';

/** Writes the release that follows the last one of format 1. Its Delta commits are still to make. */
export async function migrate(warehouse: Storage, release: StoredRelease): Promise<StoredRelease> {
  const found = await readTables(warehouse, release);
  const isBuildUnfinished =
    release.failures.length > 0 ||
    found.some(({ newest, published }) => newest !== published && newest.state?.model);
  // With no build to have left it, a source that no release names was loaded by a program.
  const heldBack = found.filter(({ newest, published }) =>
    published ? newest !== published : isBuildUnfinished,
  );
  // A source's state names the files of its rejects, so all tables share one map.
  const copies = new Map<string, string>();
  for (const table of heldBack)
    for (const [from, to] of await copyHeldFiles(table)) copies.set(from, to);

  const tables: Record<string, number> = {};
  const neverPublished: Record<string, number> = {};
  for (const table of found) {
    const { storage, newest, published, position } = table;
    const { name } = newest;
    // A migration that was killed chose lower numbers, if the old mw has written since.
    const number = 2 * (release.number + position);
    const isHeld = heldBack.includes(table);
    if (isHeld) {
      const pending = { ...withPaths(recordOf(newest), copies), direct: false };
      await writeVersion(storage, name, number + 1, pending, []);
    }
    await writeVersion(storage, name, number, isHeld ? withoutHeld(table) : recordOf(newest), []);
    (published ? tables : neverPublished)[name] = number;
  }
  const { failures, held, dropped } = release;
  const content = { tables, failures, held, dropped, migrates: neverPublished };
  return writeRelease(warehouse, release.number + 1, content);
}

/** What the Delta log is to show of a table that has held-back versions. */
function withoutHeld({ newest, published, heldCommits }: Format1Table): VersionRecord {
  if (!published) return { ...recordOf(newest), files: [], digests: {}, state: undefined };
  return {
    ...recordOf(published),
    log: { version: published.log?.version ?? 0, own: heldCommits },
  };
}

async function readTables(warehouse: Storage, release: StoredRelease): Promise<Format1Table[]> {
  const tables = [];
  for (const name of await tablesWithFolders(warehouse)) {
    try {
      tables.push(await readFormat1Table(warehouse, release, name));
    } catch (error) {
      if (!(error instanceof MwError)) throw error;
      // Another writer may have finished the migration, and gone on to drop or vacuum the table.
      if ((await newestRelease(warehouse))?.number !== release.number)
        throw releaseConflict(warehouse, release.number + 1);
      if (error.code !== 'BAD_LOG' && error.code !== 'BAD_STATE') throw error;
      throw new MwError(error.code, `${error.problem}, so the warehouse can't be upgraded`, {
        ...error.place,
        hint: `Restore it from a backup, or delete the folder of ${name}.`,
        cause: error,
      });
    }
  }
  return tables.filter((table) => table !== undefined);
}
