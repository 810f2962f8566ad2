/**
 * A branch's head is to it what a release is to the warehouse. Heads are numbered files, each written
 * once, and the highest counts.
 */
import { createHash } from 'node:crypto';
import { didYouMean, MwError } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import type { StoredRelease } from '../warehouse/release-files.js';
import { FORMAT, listNumbers, numberedFile, readJson } from '../warehouse/stored-json.js';

/** All that is stored of branches is in this folder, apart from their data files. */
export const BRANCH_FOLDER = '_branches';
/** It has a folder of heads for each branch. */
export const HEAD_FOLDER = `${BRANCH_FOLDER}/heads`;

type Numbers = Readonly<Record<string, number>>;

/** What readers of a branch see. Each of `tables` is a published version, or one of the branch's own. */
export interface Head extends StoredRelease {
  readonly name: string;
  /** Names the folder of its own versions. A branch that is dropped and made again gets another. */
  readonly id: string;
  /** The release that its last finished build was on top of, or 0. */
  readonly base: number;
  /** The tables of the release that its last build began on. A vacuum keeps them. */
  readonly follows: Numbers;
  /** Each table's newest own version at the time. No later head names an earlier one anew. */
  readonly newest: Numbers;
  /** Set until its first build has finished. */
  readonly unbuilt?: boolean;
}

/** The highest number in a branch's folder, or 0, and its head unless that is the mark of a drop. */
export interface LastHead {
  readonly number: number;
  readonly head?: Head;
}

/** The hash keeps apart the names that a disk would not, and no character of a name can lead elsewhere. */
export function headFolder(name: string): string {
  if (name.trim() === '') {
    throw new MwError('BAD_OPTION', "a branch's name can't be empty", {
      hint: 'If it comes from a variable, see that the variable is set.',
    });
  }
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const hash = createHash('sha256').update(JSON.stringify(name)).digest('hex').slice(0, 16);
  return `${HEAD_FOLDER}/${words.join('-').slice(0, 32)}_${hash}`;
}

/** @param folder From {@link headFolder}. */
export async function readLastHead(warehouse: Storage, folder: string): Promise<LastHead> {
  for (;;) {
    const number = (await listNumbers(warehouse, folder)).at(-1);
    if (number === undefined) return { number: 0 };
    const file = await readJson<Partial<Head>>(warehouse, numberedFile(folder, number));
    if (!file) continue;
    const { value } = file;
    return value.id === undefined ? { number } : { number, head: { ...(value as Head), number } };
  }
}

/**
 * The head of every branch, by name.
 * @param skipDamaged Leave out those that can't be read, and don't fail.
 */
export async function readHeads(warehouse: Storage, skipDamaged = false): Promise<Head[]> {
  const found = await Promise.all(
    (await warehouse.list(HEAD_FOLDER)).filter(isHeadFolder).map((folder) => {
      const last = readLastHead(warehouse, `${HEAD_FOLDER}/${folder}`);
      return skipDamaged ? last.catch(unlessUnreadable) : last;
    }),
  );
  return found.flatMap((last) => last?.head ?? []).sort((a, b) => (a.name < b.name ? -1 : 1));
}

const isHeadFolder = (name: string) => /_[0-9a-f]{16}$/.test(name);

/** For a `catch`: a file that is damaged, or of a newer format, counts as absent. */
export function unlessUnreadable(error: unknown): undefined {
  if (error instanceof MwError && ['BAD_STATE', 'NEWER_FORMAT'].includes(error.code))
    return undefined;
  throw error;
}

/** The error for a name that no branch has, with the nearest that one does. */
export async function unknownBranch(warehouse: Storage, name: string): Promise<MwError> {
  const names = (await readHeads(warehouse, true)).map((head) => head.name);
  return new MwError('UNKNOWN_BRANCH', `there is no branch named ${name}`, {
    hint: didYouMean(name, names) ?? 'mw branch list shows the branches, and a build makes one.',
  });
}

/** Writes the head after number `after`. It fails with `CONFLICT` if that is no longer the last. */
export async function writeHead(
  warehouse: Storage,
  after: number,
  content: Omit<Head, 'format' | 'number' | 'publishedAt'>,
): Promise<Head> {
  const folder = headFolder(content.name);
  const number = after + 1;
  const head = { ...content, format: FORMAT, number, publishedAt: new Date().toISOString() };
  const path = numberedFile(folder, number);
  if (await warehouse.putIfAbsent(path, JSON.stringify(head))) {
    if (after === 0) return head;
    // The number may have been free only because a drop or a vacuum removed it. Both take the
    // earlier heads first.
    const before = await readJson<Partial<Head>>(warehouse, numberedFile(folder, after));
    if (before && (before.value.id ?? head.id) === head.id) return head;
    await warehouse.delete([path]);
  }
  throw new MwError('CONFLICT', `another writer has changed the branch ${content.name} meanwhile`, {
    hint: 'Nothing was lost. Try again.',
  });
}

/** Removes a branch, even a damaged one. Its versions and data files stay until a vacuum. */
export async function dropBranch(warehouse: Storage, name: string): Promise<void> {
  const folder = headFolder(name);
  const last = await readLastHead(warehouse, folder).catch(unlessUnreadable);
  if (last && !last.head) throw await unknownBranch(warehouse, name);
  for (;;) {
    const numbers = await listNumbers(warehouse, folder);
    // The mark takes the next number, so that no build under way can put a head there.
    const mark = numberedFile(folder, (numbers.at(-1) ?? 0) + 1);
    if (await warehouse.putIfAbsent(mark, JSON.stringify({ format: FORMAT })))
      return warehouse.delete([...numbers.map((number) => numberedFile(folder, number)), mark]);
  }
}
