/**
 * The versions that a branch has saved. Each is stored whole, apart from its table's. Its data files
 * are in the table's folder, so a release can come to name them without a copy.
 */
import { SubStorage, type Storage, type StoredFile } from '../storage/storage.js';
import { tableStorage } from '../warehouse/table-names.js';
import type { TableVersion, VersionRecord } from '../warehouse/table-version.js';
import { readVersion, writeVersion } from '../warehouse/version-files.js';
import { BRANCH_FOLDER } from './heads.js';

const VERSION_FOLDER = `${BRANCH_FOLDER}/versions`;

/** Own versions count from here, so a number alone tells whose a version is. */
const FIRST_NUMBER = 1_000_000_000_001;

/** Whether a version's number is that of a branch's own, and not of a published one. */
export const isOwnNumber = (number: number): boolean => number >= FIRST_NUMBER;

/** What is stored of an own version. */
export interface OwnRecord extends VersionRecord {
  /** The number of the table's published version at the time. */
  readonly origin?: number;
}

/** A version with no columns says that the branch has gone back to the published table. */
export const FOLLOW: OwnRecord = { columns: [], partitionBy: [], files: [], digests: {} };

/** The file of one own version. Its path is that in the warehouse. */
export interface OwnFile extends StoredFile {
  readonly id: string;
  readonly table: string;
  readonly number: number;
}

/** The own versions of one branch, or of all, lowest number first. */
export async function listOwnVersions(warehouse: Storage, id?: string): Promise<OwnFile[]> {
  const folder = id === undefined ? VERSION_FOLDER : `${VERSION_FOLDER}/${id}`;
  return (await warehouse.listFiles(folder))
    .flatMap((file) => {
      const path = `${folder}/${file.path}`;
      const [, owner = '', table, number] =
        /([^/]+)\/([^/]+)\/_mw\/versions\/(\d+)\.json$/.exec(path) ?? [];
      return table ? { ...file, path, id: owner, table, number: Number(number) } : [];
    })
    .sort((a, b) => a.number - b.number);
}

const storageFor = (warehouse: Storage, id: string, table: string) =>
  new SubStorage(warehouse, `${VERSION_FOLDER}/${id}/${table}`);

/** Undefined if there is no such version. */
export async function readOwnVersion(
  warehouse: Storage,
  { id, table, number }: Pick<OwnFile, 'id' | 'table' | 'number'>,
): Promise<(TableVersion & OwnRecord) | undefined> {
  const version = await readVersion(storageFor(warehouse, id, table), table, number);
  return version && { ...version, dir: tableStorage(warehouse, table).folder };
}

/** Takes the first free number above `after`. Of builds that overlap, the head decides whose work counts. */
export async function writeOwnVersion(
  warehouse: Storage,
  { id, table, after }: { readonly id: string; readonly table: string; readonly after?: number },
  record: OwnRecord,
): Promise<TableVersion> {
  for (let number = after === undefined ? FIRST_NUMBER : after + 1; ; number++) {
    const version = await writeVersion(storageFor(warehouse, id, table), table, number, record, []);
    if (version) return { ...version, dir: tableStorage(warehouse, table).folder };
  }
}
