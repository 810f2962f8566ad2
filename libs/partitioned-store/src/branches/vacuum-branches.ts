/** What a vacuum keeps for the branches, and what of theirs it removes. */
import { WEEK_MS } from '../log/protocol.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import { findUnfinishedFiles } from '../upkeep/leftovers.js';
import { numberedFile } from '../warehouse/stored-json.js';
import { STATE_FILES } from '../warehouse/table-version.js';
import { BRANCH_FOLDER, HEAD_FOLDER, headFolder, readHeads, type Head } from './heads.js';
import { listOwnVersions, readOwnVersion, type OwnFile } from './own-versions.js';

/** The branches at one moment. */
export interface BranchFiles {
  readonly heads: readonly Head[];
  readonly kept: readonly OwnFile[];
  /** The own versions of dropped branches, and those that had been replaced by the time `since`. */
  readonly expired: readonly OwnFile[];
}

/** @param since The start of the time to keep, in milliseconds since 1970. */
export async function readBranchFiles(warehouse: Storage, since: number): Promise<BranchFiles> {
  // A branch has a head before it has a version, so in this order one without a head was dropped.
  const files = await listOwnVersions(warehouse);
  const heads = await readHeads(warehouse);
  const newestThen = new Map<string, number>();
  for (const { id, table, number, modified } of files)
    if (Math.floor(modified) <= since) newestThen.set(`${id} ${table}`, number);
  const isKept = ({ id, table, number }: OwnFile) => {
    const head = heads.find((each) => each.id === id);
    if (!head) return false;
    const from = Math.min(head.newest[table] ?? 0, newestThen.get(`${id} ${table}`) ?? 0);
    return number >= from || number === head.tables[table];
  };
  return { heads, kept: files.filter(isKept), expired: files.filter((file) => !isKept(file)) };
}

/** The numbers of a table's versions that some branch reads. */
export function numbersOnBranches({ heads }: BranchFiles, table: string): number[] {
  return heads.flatMap(({ tables, follows }) => [tables[table] ?? [], follows[table] ?? []].flat());
}

/** The data files that the branches' own versions of a table have now. */
export async function pathsOnBranches(
  warehouse: Storage,
  table: string,
  since: number,
): Promise<string[]> {
  for (;;) {
    const { kept } = await readBranchFiles(warehouse, since);
    const versions = await Promise.all(
      kept.filter((file) => file.table === table).map((file) => readOwnVersion(warehouse, file)),
    );
    const found = versions.filter((version) => version !== undefined);
    // Another vacuum has removed one, and so there may be a newer one.
    if (found.length < versions.length) continue;
    return found.flatMap((version) => [
      ...version.files.map(({ path }) => path),
      ...(STATE_FILES.read(version) ?? []),
    ]);
  }
}

/** Replaced heads, oldest first, and what killed writers left. */
export async function leftoversOfBranches(
  warehouse: Storage,
  { heads }: BranchFiles,
): Promise<StoredFile[]> {
  const files = (await warehouse.listFiles(HEAD_FOLDER))
    .filter(({ path }) => /\/\d+\.json$/.test(path))
    .map((file) => ({ ...file, path: `${HEAD_FOLDER}/${file.path}` }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/'));
  const live = new Map(heads.map(({ name, number }) => [headFolder(name), number]));
  const replaced = files.filter(({ path, modified }) => {
    const folder = folderOf(path);
    const number = live.get(folder);
    if (number === undefined) return modified < Date.now() - WEEK_MS;
    // The writer of a head looks at the one before it, to see that its own came in time.
    return path < numberedFile(folder, number - 1);
  });
  return [...replaced, ...(await findUnfinishedFiles(warehouse, BRANCH_FOLDER))];
}
