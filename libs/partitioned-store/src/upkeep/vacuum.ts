/** Removes files that no version worth keeping has. */
import { existsSync } from 'node:fs';
import { basename, isAbsolute, posix, resolve } from 'node:path';
import { storageOf } from '../storage/disk.js';
import type { Storage } from '../storage/storage.js';
import { MwError } from '../errors.js';
import { findVersionAt } from '../log/history.js';
import { entriesIn, findDataFiles, findDrafts, leftoverAt, type Leftover } from './leftovers.js';
import { hasEntry, needLog, pathOf, readEntry, type Action, type Listing } from '../log/log.js';
import { checkWritable, retentionOf } from '../log/protocol.js';
import { replay } from '../log/snapshot.js';
import { APP_ID, readStored, STATE_FOLDER, statePath, type BuildState } from '../log/state.js';

/** What to keep. */
export interface VacuumOptions {
  /** Remove the files. The default only lists them. */
  readonly apply?: boolean;
  /**
   * Every version that was the newest within this many milliseconds stays readable. The default is
   * a week, or the table's `delta.deletedFileRetentionDuration` if that is longer.
   */
  readonly keepMs?: number;
  /** This version and all later ones stay readable too. */
  readonly keepFrom?: number;
  /** Data files that are needed though no version has them yet. */
  readonly spare?: () => Promise<Iterable<string>>;
  readonly signal?: AbortSignal;
}

/** What a vacuum removed, or would. */
export interface Vacuumed {
  /** Relative to the folder that was vacuumed. */
  readonly files: readonly string[];
  readonly bytes: number;
}

/**
 * Lists, and with `apply` removes, the data files, build state and checkpoints of expired versions,
 * and what crashed writers left. Log entries stay, and so does any write that is still under way.
 */
export async function vacuum(
  place: string | Storage,
  options: VacuumOptions = {},
): Promise<Vacuumed> {
  const storage = storageOf(place);
  const [dir, now] = [storage.folder, Date.now()];
  await needLog(storage);
  // Writers are looked at before the log is. Whatever one that had ended committed is then in it.
  const found = findDataFiles(dir, now);
  const drafts = findDrafts(dir, ['', '_delta_log', STATE_FOLDER], now);
  const stateNames = entriesIn(resolve(dir, STATE_FOLDER)).map(({ name }) => name);

  const kept = await keptVersions(storage, options, now);
  const { log, from, paths, states } = kept;
  for (const path of (await options.spare?.()) ?? []) paths.add(path);
  const retired = new PathSet();
  for (let version = log.oldest; version <= from; version++) {
    if (!(await hasEntry(storage, version))) continue;
    for (const { remove } of await readEntry(storage, version))
      if (remove) retired.add(pathOf(remove));
  }

  const newestState = Math.max(...states);
  const oldStates = stateNames.filter((name) => {
    const id = /^\d+\.json$/.test(name) ? parseInt(name, 10) : Infinity;
    return id < newestState && !states.has(id);
  });
  // Without the start of the log, a checkpoint is the only record of its version.
  const oldCheckpoints = log.checkpoints.filter(
    ({ version }) => log.oldest === 0 && version <= from,
  );
  const doomed = [
    ...found.filter(({ path, abandoned }) => !paths.has(path) && (abandoned || retired.has(path))),
    ...drafts.filter(({ abandoned }) => abandoned),
    ...[
      ...oldStates.map((name) => `${STATE_FOLDER}/${name}`),
      ...oldCheckpoints
        .slice(1)
        .flatMap(({ files }) => files.map((file) => `_delta_log/${basename(file)}`)),
    ].map((path) => leftoverAt(dir, path, now)),
  ];

  let seen = log.newest;
  return sweep(dir, doomed, options, async (path) => {
    // A restore may have brought the file back since.
    while (await hasEntry(storage, seen + 1)) (await readEntry(storage, ++seen)).forEach(kept.note);
    return paths.has(path);
  });
}

export async function sweep(
  dir: string,
  doomed: readonly Leftover[],
  { apply, signal }: Pick<VacuumOptions, 'apply' | 'signal'>,
  isNeeded: (path: string) => boolean | Promise<boolean> = () => false,
): Promise<Vacuumed> {
  const gone = [];
  for (const leftover of doomed) {
    signal?.throwIfAborted();
    if (await isNeeded(leftover.path)) continue;
    if (apply) await storageOf(dir).delete([leftover.path]);
    gone.push(leftover);
  }
  const bytes = gone.reduce((total, each) => total + each.bytes, 0);
  return { files: gone.map(({ path }) => path), bytes };
}

/** The build state of each version that a vacuum with these options keeps. */
export async function keptStates(dir: string, options: VacuumOptions): Promise<BuildState[]> {
  const { states } = await keptVersions(storageOf(dir), options, Date.now());
  // An earlier vacuum may have kept less.
  const files = [...states].map((id) => resolve(dir, statePath(id)));
  return files
    .filter((file, n) => n === files.length - 1 || existsSync(file))
    .map((file) => readStored(file) as BuildState);
}

async function keptVersions(
  storage: Storage,
  { keepMs, keepFrom = Infinity }: VacuumOptions,
  now: number,
) {
  if (keepMs !== undefined && !(keepMs >= 0))
    throw new MwError('BAD_OPTION', 'the time to keep must be 0 or more milliseconds');
  const log = await needLog(storage);
  const newest = await replay(storage, log, log.newest);
  checkWritable(newest);
  const since = now - (keepMs ?? retentionOf(newest));
  const expired = Math.min(keepFrom, (await findVersionAt(storage, log, since)) ?? 0);
  const from = Math.max(expired, oldestReadable(log));

  const oldest = from === log.newest ? newest : await replay(storage, log, from);
  const [paths, states] = [new PathSet(), new Set<number>()];
  const note = ({ add, txn }: Action) => {
    if (add) paths.add(pathOf(add));
    if (txn?.appId === APP_ID) states.add(txn.version);
  };
  for (const { path } of oldest.files) paths.add(path);
  for (const [appId, version] of oldest.transactions) note({ txn: { appId, version } });
  // The log no longer has the versions that these were in, but a reader may still have one open.
  for (const tombstone of from > expired ? oldest.tombstones : [])
    if ((tombstone.deletionTimestamp ?? 0) > since) paths.add(pathOf(tombstone));
  for (let version = from + 1; version <= log.newest; version++)
    (await readEntry(storage, version)).forEach(note);
  return { log, from, paths, states, note };
}

function oldestReadable({ oldest, checkpoints }: Listing): number {
  if (oldest === 0) return 0;
  return checkpoints.findLast(({ version }) => version + 1 >= oldest)?.version ?? 0;
}

/** Takes two paths for one whenever they might be, since a mistake the other way loses rows. */
class PathSet {
  readonly #keys = new Set<string>();

  add(logged: string): void {
    // A writer on Windows may have logged its own separator.
    const path = logged.replaceAll('\\', '/');
    // Through a link, a path that leaves the table's folder may come back into it.
    const roundabout = isAbsolute(path) || path.split('/').includes('..');
    this.#keys.add(fold(roundabout ? `*${basename(path)}` : posix.normalize(path)));
  }

  has(found: string): boolean {
    const path = found.replaceAll('\\', '/');
    return this.#keys.has(fold(path)) || this.#keys.has(fold(`*${basename(path)}`));
  }
}

/** Some file systems ignore letter case, how an accent is encoded, and dots or spaces that end a name. */
const fold = (path: string) =>
  path
    .normalize()
    .toLowerCase()
    .replace(/[. ]+\//g, '/');
