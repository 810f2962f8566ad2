/**
 * Each version of a table is one file, which holds a patch to an earlier version or else
 * all of it. So what a build writes follows what changed, and not the size of the table.
 */
import type { Storage } from '../storage/storage.js';
import { applyPatch, diff, type Patch } from './json-patch.js';
import { damagedFile, FORMAT, listNumbers, numberedFile, readJson } from './stored-json.js';
import {
  recordOf,
  type ChainLink,
  type TableVersion,
  type VersionRecord,
} from './table-version.js';

const FOLDER = '_mw/versions';

interface VersionFile {
  /** The last is the version that `patch` applies to. The others let a reader fetch all at once. */
  readonly bases: readonly number[];
  readonly patch: Patch;
}

interface ReadFile extends VersionFile {
  readonly number: number;
  readonly bytes: number;
}

export const versionPath = (number: number): string => numberedFile(FOLDER, number);

/** The numbers of a table's stored versions, lowest first. */
export const listVersions = (table: Storage): Promise<number[]> => listNumbers(table, FOLDER);

/** The number of the version that was a table's newest at the time `ms`, or 0. */
export async function newestVersionAt(table: Storage, ms: number): Promise<number> {
  return (await table.listFiles(FOLDER))
    .filter(({ path, modified }) => /^\d+\.json$/.test(path) && Math.floor(modified) <= ms)
    .reduce((newest, { path }) => Math.max(newest, parseInt(path, 10)), 0);
}

/** Undefined if there is no such version. */
export async function readVersion(
  table: Storage,
  name: string,
  number: number,
): Promise<TableVersion | undefined> {
  let missing;
  for (;;) {
    const files = await readFiles(table, number);
    if (typeof files !== 'number') return versionOf(table, name, chainOf(files));
    if (files === number) return undefined;
    // A vacuum removes a file only after it has removed or rewritten those that are patches to it.
    if (files === missing) throw damagedFile(table, versionPath(files));
    missing = files;
  }
}

/** The files that make up a version, oldest first, or the number of one that is missing. */
async function readFiles(table: Storage, number: number): Promise<ReadFile[] | number> {
  const read = new Map<number, ReadFile | undefined>();
  const files: ReadFile[] = [];
  let numbers: readonly number[] = [number];
  for (let at; (at = numbers.at(-1)) !== undefined;) {
    await Promise.all(
      numbers
        .filter((each) => !read.has(each))
        .map(async (each) => {
          const file = await readJson<VersionFile>(table, versionPath(each));
          read.set(each, file && { ...file.value, number: each, bytes: file.bytes });
        }),
    );
    const file = read.get(at);
    if (!file) return at;
    if (file.bases.some((base) => base >= file.number)) throw damagedFile(table, versionPath(at));
    files.unshift(file);
    numbers = file.bases;
  }
  return files;
}

function chainOf(files: readonly ReadFile[]): ChainLink[] {
  const chain: ChainLink[] = [];
  for (const { number, patch, bytes } of files)
    chain.push({ number, bytes, record: applyPatch(chain.at(-1)?.record, patch) as VersionRecord });
  return chain;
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
  const { text, chain } = encode(number, record, earlier);
  const isWritten = await table.putIfAbsent(versionPath(number), text);
  return isWritten ? versionOf(table, name, chain) : undefined;
}

/** Stores a version again, over another chain or whole. It reads the same as before. Gives its new chain. */
export async function rewriteVersion(
  table: Storage,
  version: TableVersion,
  earlier: readonly ChainLink[],
): Promise<ChainLink[]> {
  const { text, chain } = encode(version.number, recordOf(version), earlier);
  await table.put(versionPath(version.number), text);
  return chain;
}

function encode(number: number, record: VersionRecord, earlier: readonly ChainLink[]) {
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
  return { text, chain: [...bases, { number, record, bytes: text.length }] };
}
