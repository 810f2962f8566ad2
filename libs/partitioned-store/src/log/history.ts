/** What each commit did, and when. */
import { statSync } from 'node:fs';
import { MwError } from '../errors.js';
import { entryPath, needLog, readEntry, type Listing } from './log.js';
import { parserOf, unfit } from '../types/scalar.js';
import { countRows } from './statistics.js';

/** One commit. */
export interface HistoryEntry {
  readonly version: number;
  /** ISO 8601. */
  readonly time: string;
  /** Such as `WRITE`, `OPTIMIZE` or `RESTORE`, if its writer said. */
  readonly operation: string | undefined;
  readonly parameters: Readonly<Record<string, unknown>>;
  readonly writer: string | undefined;
  readonly filesAdded: number;
  readonly filesRemoved: number;
  /** In the added files, if they all have statistics. */
  readonly rowsWritten: number | undefined;
}

/** The commits that are still in a table's log, newest first. */
export async function history(dir: string, { limit = Infinity } = {}): Promise<HistoryEntry[]> {
  const log = await needLog(dir);
  const entries = [];
  for (let version = log.newest; version >= log.oldest && entries.length < limit; version--) {
    const actions = readEntry(dir, version);
    const info = actions.find((action) => action.commitInfo)?.commitInfo;
    const added = actions.flatMap(({ add }) => add ?? []);
    entries.push({
      version,
      time: new Date(timeOf(dir, version, actions)).toISOString(),
      operation: info?.operation,
      parameters: info?.operationParameters ?? {},
      writer: info?.engineInfo ?? info?.clientVersion,
      filesAdded: added.length,
      filesRemoved: actions.filter(({ remove }) => remove).length,
      rowsWritten: countRows(added),
    });
  }
  return entries;
}

/** The time that a commit records is preferred to its file's, which a copy of the table changes. */
export function timeOf(dir: string, version: number, actions = readEntry(dir, version)): number {
  const info = actions.find((action) => action.commitInfo)?.commitInfo;
  const recorded = info?.inCommitTimestamp ?? info?.timestamp;
  return typeof recorded === 'number' ? recorded : statSync(entryPath(dir, version)).mtimeMs;
}

/** The newest version committed by the time `ms`, if the log reaches that far back. */
export function findVersionAt(dir: string, log: Listing, ms: number): number | undefined {
  for (let version = log.newest; version >= log.oldest; version--) {
    if (timeOf(dir, version) <= ms) return version;
  }
  return undefined;
}

export function versionAt(dir: string, log: Listing, time: Date | string): number {
  const ms = millisecondsOf(time);
  const version = findVersionAt(dir, log, ms);
  if (version !== undefined) return version;
  const [asked, first] = [ms, timeOf(dir, log.oldest)].map((at) => new Date(at).toISOString());
  const problem = `no version at ${asked ?? ''}: the log starts at ${first ?? ''}`;
  throw new MwError('NO_VERSION', problem, { file: dir });
}

export function millisecondsOf(time: Date | string): number {
  const micros = parserOf('timestamp')(time);
  if (typeof micros !== 'bigint') throw unfit('BAD_OPTION', 'the time', 'timestamp', time);
  return Number(micros / 1000n);
}
