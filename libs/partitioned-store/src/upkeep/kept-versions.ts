/** Works out which versions of a table a vacuum keeps, and which files they need. */
import type { Action } from '../log/actions.js';
import { findEntry, readEntries } from '../log/entries.js';
import { pathOf } from '../log/file-actions.js';
import type { Snapshot } from '../log/file-set.js';
import { findVersionAt } from '../log/history.js';
import { oldestReadable, withLog, type Listing } from '../log/log.js';
import { checkWritable, logRetentionOf, retentionOf } from '../log/protocol.js';
import { replay } from '../log/snapshot.js';
import { APP_ID } from '../log/state.js';
import type { Storage } from '../storage/storage.js';
import { PathSet } from './path-set.js';

/** Which versions stay readable. */
export interface Retention {
  /**
   * Every version that was the newest within this many milliseconds stays readable. The default is
   * a week, or the table's `delta.deletedFileRetentionDuration` if that is longer.
   */
  readonly keepMs?: number;
  /** This version and all later ones stay readable too. */
  readonly keepFrom?: number;
}

/** The data files and the build states that some versions have. */
export class Needed {
  readonly paths = new PathSet();
  readonly states = new Set<number>();
  /** The last version whose entry was added. */
  #version: number;

  constructor(oldest?: Snapshot) {
    this.#version = oldest?.version ?? -1;
    for (const { path } of oldest?.files ?? []) this.paths.add(path);
    const state = oldest?.transactions.get(APP_ID);
    if (state !== undefined) this.states.add(state);
  }

  /** Adds what the next version brings. */
  addEntry(actions: readonly Action[]): void {
    this.#version++;
    for (const { add, txn } of actions) {
      if (add) this.paths.add(pathOf(add));
      if (txn?.appId === APP_ID) this.states.add(txn.version);
    }
  }

  /** Adds the versions that have been committed since. */
  async catchUp(storage: Storage): Promise<void> {
    for (let entry; (entry = await findEntry(storage, this.#version + 1));) this.addEntry(entry);
  }
}

/** What a vacuum keeps of a table. */
export interface KeptVersions {
  readonly log: Listing;
  /** The oldest version that stays readable. */
  readonly oldest: Snapshot;
  /** The first version whose log entry stays. A table's settings may put it before `oldest`. */
  readonly firstEntry: number;
  readonly needed: Needed;
}

/** The versions that a vacuum at the time `now` keeps. */
export function keptVersions(
  storage: Storage,
  { keepMs, keepFrom = Infinity }: Retention,
  now: number,
): Promise<KeptVersions> {
  return withLog(storage, async (log) => {
    const newest = await replay(storage, log, log.newest);
    checkWritable(newest);
    const since = now - (keepMs ?? retentionOf(newest));
    const expired = Math.min(keepFrom, (await findVersionAt(storage, log, since)) ?? 0);
    const from = Math.max(expired, oldestReadable(log));

    const oldest = from === log.newest ? newest : await replay(storage, log, from);
    const needed = new Needed(oldest);
    // The log no longer has the versions that these were in, but a reader may still have one open.
    for (const tombstone of from > expired ? oldest.tombstones : [])
      if ((tombstone.deletionTimestamp ?? 0) > since) needed.paths.add(pathOf(tombstone));
    for await (const actions of readEntries(storage, from + 1, log.newest))
      needed.addEntry(actions);

    const logMs = keepMs === undefined ? logRetentionOf(newest) : 0;
    const logFrom = logMs > 0 ? ((await findVersionAt(storage, log, now - logMs)) ?? 0) : from;
    const firstEntry = Math.max(Math.min(from, logFrom), oldestReadable(log));
    return { log, oldest, firstEntry, needed };
  });
}
