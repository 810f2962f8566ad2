/** A dropped table waits in `_dropped/` until a vacuum, so that earlier releases stay readable. */
import { dirname, join } from 'node:path';
import { storageOf } from '../storage/disk.js';
import { listFolder, makeFolder } from '../storage/durable.js';
import { MwError, systemCode } from '../errors.js';
import { badEntry, entryPath, listLog } from '../log/log.js';
import { movePath, removeIfEmpty } from '../storage/platform.js';
import { amendRelease, latestRelease, type Release } from './release.js';
import { replay, type Snapshot } from '../log/snapshot.js';
import { tableDir } from './table-names.js';

const DROPPED = '_dropped';

/** Takes tables out of the release, and then out of their folders. Returns where each now is. */
export async function dropTables(warehouse: string, names: readonly string[]): Promise<string[]> {
  const dirs = names.map((name) => tableDir(warehouse, name));
  const { number } = await amendRelease(warehouse, ({ tables, failed }) => ({
    tables: Object.fromEntries(Object.entries(tables).filter(([name]) => !names.includes(name))),
    failed: failed.filter((name) => !names.includes(name)),
  }));
  await makeFolder(join(warehouse, DROPPED));
  const moved = [];
  for (const [n, dir] of dirs.entries()) {
    const to = join(warehouse, DROPPED, `${names[n] ?? ''}-${number}-${Date.now()}`);
    try {
      await movePath(dir, to);
      moved.push(to);
    } catch (error) {
      if (systemCode(error) !== 'ENOENT') throw error;
    }
    // The layer's folder stays while it has other tables, or while a program has it open.
    await removeIfEmpty(dirname(dir));
  }
  return moved;
}

/** The dropped tables in the order of their dropping, each with the first release that lacks it. */
export async function droppedTables(warehouse: string) {
  return (await listFolder(join(warehouse, DROPPED)))
    .flatMap((folder) => {
      const [, name, release, time] = /^(.+)-(\d+)-(\d+)$/.exec(folder) ?? [];
      const path = `${DROPPED}/${folder}`;
      return name ? { name, path, release: Number(release), time: Number(time) } : [];
    })
    .sort((a, b) => a.time - b.time);
}

/** A table as a release names it, if it does. */
export async function openReleased(
  warehouse: string,
  { tables, number, publishedAt }: Release,
  name: string,
): Promise<Snapshot | undefined> {
  const version = Object.hasOwn(tables, name) ? tables[name] : undefined;
  if (version === undefined) return undefined;
  const dropped = (await droppedTables(warehouse)).find(
    (table) => table.name === name && table.release > number,
  );
  const dir = dropped ? join(warehouse, dropped.path) : tableDir(warehouse, name);
  const log = await listLog(storageOf(dir));
  if (!log || log.newest < version) throw badEntry(join(dir, entryPath(version)), 'missing');
  const table = await replay(storageOf(dir), log, version);
  // Its version numbers may be those of a later table under the same name.
  if (
    number < ((await latestRelease(warehouse))?.number ?? 0) &&
    (table.metadata.createdTime ?? 0) > Date.parse(publishedAt)
  )
    throw new MwError('NO_VERSION', `the table ${name} of release ${number} has been deleted`);
  return table;
}
