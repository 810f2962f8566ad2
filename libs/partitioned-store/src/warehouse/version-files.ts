/**
 * Each version of a table is one immutable file, which holds a patch to an earlier version or else
 * all of it. So what a build writes follows what changed, and not the size of the table.
 */
import type { Storage } from '../storage/storage.js';
import { applyPatch, diff, type Patch } from './json-patch.js';
import { damagedFile, FORMAT, listNumbers, numberedFile, readJson } from './stored-json.js';
import type { ChainLink, TableVersion, VersionRecord } from './table-version.js';

const FOLDER = '_mw/versions';

interface VersionFile {
  /** The versions to apply before this one, oldest first. */
  readonly bases: readonly number[];
  readonly patch: Patch;
}

export const versionPath = (number: number): string => numberedFile(FOLDER, number);

/** The numbers of a table's stored versions, lowest first. */
export const listVersions = (table: Storage): Promise<number[]> => listNumbers(table, FOLDER);

/** Undefined if there is no such version. */
export async function readVersion(
  table: Storage,
  name: string,
  number: number,
): Promise<TableVersion | undefined> {
  const newest = await readJson<VersionFile>(table, versionPath(number));
  if (!newest) return undefined;
  const numbers = [...newest.value.bases, number];
  const bases = await Promise.all(
    newest.value.bases.map((base) => readJson<VersionFile>(table, versionPath(base))),
  );
  const chain: ChainLink[] = [];
  for (const [index, file] of [...bases, newest].entries()) {
    const at = numbers[index] as number;
    if (!file) {
      // A vacuum removes a version before those that it is a patch to.
      if (!(await table.read(versionPath(number)))) return undefined;
      throw damagedFile(table, versionPath(at));
    }
    const record = applyPatch(chain.at(-1)?.record, file.value.patch) as VersionRecord;
    chain.push({ number: at, record, bytes: file.bytes });
  }
  return versionOf(table, name, chain);
}

function versionOf(table: Storage, name: string, chain: readonly ChainLink[]): TableVersion {
  const { record, number } = chain.at(-1) as ChainLink;
  return { ...record, name, dir: table.folder, number, chain };
}

/**
 * Undefined if the number is taken.
 * @param earlier The chain of the version before. With none, the file holds all of `record`.
 */
export async function writeVersion(
  table: Storage,
  name: string,
  number: number,
  record: VersionRecord,
  earlier: readonly ChainLink[],
): Promise<TableVersion | undefined> {
  const textOver = (bases: readonly ChainLink[]) =>
    JSON.stringify({
      format: FORMAT,
      bases: bases.map((link) => link.number),
      patch: diff(bases.at(-1)?.record, record) ?? { keys: [] },
    });
  let text = textOver(earlier);
  // A patch takes in each earlier one that is not twice its size. A chain then has few links, and
  // a byte is written again only a few times in all.
  const bases = [...earlier];
  let bytes = text.length;
  while ((bases.at(-1)?.bytes ?? Infinity) <= 2 * bytes) bytes += bases.pop()?.bytes ?? 0;
  if (bases.length < earlier.length) text = textOver(bases);

  if (!(await table.putIfAbsent(versionPath(number), text))) return undefined;
  return versionOf(table, name, [...bases, { number, record, bytes: text.length }]);
}
