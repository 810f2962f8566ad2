/**
 * Turns a warehouse of format 1 into one of format 2. Until the new release is written, it adds only
 * files that both formats ignore, so it can be killed at any point.
 */
import { listLog, readEntry } from '../log/log.js';
import { openTable } from '../log/snapshot.js';
import { APP_ID } from '../log/state.js';
import { MwError } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import { openFormat1, versionFromLog } from './format-1.js';
import { writeRelease, type StoredRelease } from './release-files.js';
import { tableStorage, tablesWithFolders } from './table-names.js';
import { recordOf, type VersionRecord } from './table-version.js';
import { writeVersion } from './version-files.js';

/** Writes the release that follows the last one of format 1. Its Delta commits are still to make. */
export async function migrate(warehouse: Storage, release: StoredRelease): Promise<StoredRelease> {
  const tables: Record<string, number> = {};
  const neverPublished: Record<string, number> = {};
  for (const name of await tablesWithFolders(warehouse)) {
    const number = await migrateTable(warehouse, release, name).catch((error: unknown) => {
      if (!(error instanceof MwError) || !/^BAD_(LOG|STATE)$/.test(error.code)) throw error;
      throw new MwError(error.code, `${error.problem}, so the warehouse can't be upgraded`, {
        ...error.place,
        hint: `Restore it from a backup, or delete the folder of ${name}.`,
        cause: error,
      });
    });
    if (number !== undefined) (name in release.tables ? tables : neverPublished)[name] = number;
  }
  const { failures, held, dropped } = release;
  const content = { tables, failures, held, dropped, migrates: neverPublished };
  return writeRelease(warehouse, release.number + 1, content);
}

/** Saves what is published of a table, and after it what was held back. Gives the number of the first. */
async function migrateTable(warehouse: Storage, release: StoredRelease, name: string) {
  const table = tableStorage(warehouse, name);
  const log = await listLog(table);
  if (!log) return undefined;
  const newest = await versionFromLog(name, await openTable(table, { version: log.newest }));
  const isOurs = newest.state !== undefined || newest.owner !== undefined;
  const released = release.tables[name];
  if (released === undefined && !isOurs) return undefined;

  const own = [];
  for (let version = Math.max((released ?? -1) + 1, log.oldest); version <= log.newest; version++) {
    const actions = isOurs ? await readEntry(table, version) : [];
    if (actions.some(({ txn }) => txn?.appId === APP_ID)) own.push(version);
  }
  const shown =
    released === undefined
      ? { ...newest, files: [], digests: {}, state: undefined }
      : await versionFromLog(name, await openFormat1(warehouse, release, name, true));
  const published: VersionRecord = { ...recordOf(shown), log: { version: released ?? -1, own } };

  // Writers that migrate side by side choose the same numbers, and one that was killed chose lower
  // ones if the old mw has written since.
  const number = 2 * (release.number + log.newest);
  await writeVersion(table, name, number, published, []);
  if (own.length > 0)
    await writeVersion(table, name, number + 1, { ...recordOf(newest), direct: false }, []);
  return number;
}
