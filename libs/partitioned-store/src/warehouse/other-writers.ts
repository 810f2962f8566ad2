/** Takes what other writers have committed to a table's Delta log into one of our versions. */
import { resolve } from 'node:path';
import { MwError } from '../errors.js';
import { evolutionProblem } from '../log/evolution.js';
import { entryPath, fileOf, pathOf, readEntry, type Listing } from '../log/log.js';
import type { DataFile, Snapshot } from '../log/snapshot.js';
import type { Storage } from '../storage/storage.js';
import { sameShape, type Shape } from '../types/schema.js';
import type { LogPosition, TableVersion, VersionRecord } from './table-version.js';
import { readVersion } from './version-files.js';

/** The parameter of a Delta commit, and the `txn`, that name the version which it shows. */
export const VERSION_PARAMETER = 'mwVersion';
export const VERSION_APP = 'mw-version';

/** Our commit's first line is shorter than this, and has the parameter. */
const OPENING_BYTES = 512;

/** A commit of another writer. */
export interface ForeignCommit {
  readonly add: readonly DataFile[];
  readonly remove: readonly string[];
  /** False if it only moved rows between files. */
  readonly dataChange: boolean;
  readonly changesShape: boolean;
}

/** What a log holds beyond a position. */
export interface LogTail {
  /** Undefined if some of those entries have been cleaned up. */
  readonly foreign: readonly ForeignCommit[] | undefined;
  /** Our own commits, each with the version that it shows. */
  readonly own: readonly { readonly delta: number; readonly shows: number }[];
}

export async function readLogTail(
  table: Storage,
  log: Pick<Listing, 'oldest' | 'newest'>,
  from: LogPosition | undefined,
): Promise<LogTail> {
  const first = (from?.version ?? -1) + 1;
  const foreign: ForeignCommit[] = [];
  const own = [];
  let isWhole = first >= log.oldest || first > log.newest;
  for (let delta = Math.max(first, log.oldest); delta <= log.newest; delta++) {
    if (from?.own?.includes(delta)) continue;
    const opening = await table.read(entryPath(delta), { start: 0, end: OPENING_BYTES });
    const shows = new RegExp(`"${VERSION_PARAMETER}":"(\\d+)"`).exec(String(opening))?.[1];
    if (shows !== undefined) {
      own.push({ delta, shows: Number(shows) });
      continue;
    }
    const actions = await readEntry(table, delta);
    // A vacuum leaves some removals out of the oldest entry that it keeps.
    if (actions[0]?.commitInfo?.omittedRemoves) isWhole = false;
    foreign.push({
      add: actions.flatMap(({ add }) => (add ? fileOf(add) : [])),
      remove: actions.flatMap(({ remove }) => (remove ? pathOf(remove) : [])),
      dataChange: actions.some(({ add, remove }) => (add ?? remove)?.dataChange),
      changesShape: actions.some(({ metaData }) => metaData),
    });
  }
  return { foreign: isWhole ? foreign : undefined, own };
}

/** The commits of other writers in a tail. If it has been cleaned up, one commit stands for them all. */
export async function foreignCommits(
  tail: LogTail,
  version: TableVersion,
  newest: Snapshot,
): Promise<readonly ForeignCommit[]> {
  if (tail.foreign) return tail.foreign;
  const number = newest.transactions.get(VERSION_APP) ?? 0;
  const shown = (await readVersion(newest.storage, version.name, number)) ?? version;
  const known = new Set([...shown.files, ...version.files].map(({ path }) => path));
  const live = new Set(newest.files.map(({ path }) => path));
  const add = newest.files.filter(({ path }) => !known.has(path));
  const remove = shown.files.map(({ path }) => path).filter((path) => !live.has(path));
  const changesShape = !sameShape(shown, newest);
  const any = changesShape || add.length + remove.length > 0;
  return any ? [{ add, remove, dataChange: true, changesShape }] : [];
}

/**
 * A version with other writers' commits applied to it.
 * @param newest The log after those commits.
 */
export function withForeignCommits(
  version: VersionRecord,
  commits: readonly ForeignCommit[],
  newest: Snapshot,
): Pick<VersionRecord, 'columns' | 'partitionBy' | 'files' | 'clash'> {
  const files = new Map(version.files.map((file) => [file.path, file]));
  const logged = new Map(newest.files.map((file) => [file.path, file]));
  const unmerged = new Set<string>();
  let { clash } = version;
  for (const { add, remove, dataChange } of commits) {
    const replaced = remove.find((path) => !files.has(path));
    if (replaced !== undefined && !dataChange) {
      // Their merged file would bring back rows that we have replaced, so its parts stay instead.
      for (const path of remove) unmerged.add(path);
      continue;
    }
    clash ??= replaced;
    for (const path of remove) files.delete(path);
    for (const file of add) files.set(file.path, logged.get(file.path) ?? file);
  }
  const own = new Set(version.files.map(({ path }) => path));
  const hasUnlogged = [...own].some((path) => files.has(path) && !logged.has(path));
  const reshaped = commits.some(({ changesShape }) => changesShape);
  const merged = !reshaped ? version : hasUnlogged ? withNewColumns(version, newest) : newest;
  // If we have changed the table's columns or partitions, their files are in a shape that is gone.
  const fits = evolutionProblem(newest, merged) === undefined;
  for (const path of files.keys()) {
    if (own.has(path) || (fits && (logged.has(path) || unmerged.has(path)))) continue;
    files.delete(path);
    clash ??= path;
  }
  // Of a table that is written elsewhere we change no row, so its log is right as it is.
  if (clash !== undefined && !version.state && version.owner === undefined)
    return { columns: newest.columns, partitionBy: newest.partitionBy, files: newest.files };
  const { columns, partitionBy } = fits ? merged : version;
  return { columns, partitionBy, files: [...files.values()], clash };
}

/** Refuses a version that would lose another writer's rows, or have some twice. */
export function checkNoClash({ name, dir, clash }: Pick<TableVersion, 'name' | 'dir' | 'clash'>) {
  if (clash === undefined) return;
  const problem = `another writer has changed ${name} in a way that can't be combined with a change that was still pending`;
  throw new MwError('WRITERS_CLASH', problem, {
    file: resolve(dir, clash),
    hint: `Its rows are in this file. mw restore ${name} returns to a published version, and the next build reads the files again.`,
  });
}

function withNewColumns(ours: Shape, theirs: Shape): Shape {
  const added = theirs.columns.filter(({ name }) => !ours.columns.some((c) => c.name === name));
  return { columns: [...ours.columns, ...added], partitionBy: ours.partitionBy };
}
