/** Why two versions of a source differ. It is read from their ledgers, so any number of loads may lie between. */
import { isDeepStrictEqual } from 'node:util';
import type { LoggedFile, TableVersion } from '@mw/partitioned-store/internal';
import { LEDGER, type Entry } from './ledger.js';

const addressOf = ({ path, generation }: Entry) => `${generation} ${path}`;

/** The files that came, changed or went, and whether the source is declared in another way. */
export function sourceChanges(
  before: TableVersion | undefined,
  after: TableVersion,
): { files: LoggedFile[]; redeclared: boolean } {
  const earlier = LEDGER.read(before);
  const ledger = LEDGER.read(after);
  if (!ledger) return { files: [], redeclared: false };
  const known = new Map(earlier?.entries.map((entry) => [addressOf(entry), entry]));
  const now = new Map(ledger.entries.map((entry) => [addressOf(entry), entry]));
  const isIn = (entries: ReadonlyMap<string, Entry>, entry: Entry) =>
    entries.get(addressOf(entry))?.sha256 === entry.sha256;

  const gone = new Set([...known.values()].filter((entry) => !isIn(now, entry)));
  const came = ledger.entries.filter((entry) => !isIn(known, entry));
  const origins = new Map<Entry, Entry>();
  // Content goes first: in a rotation, a path gets new content and its old content another path.
  for (const idOf of [(entry: Entry) => entry.sha256, addressOf, (entry: Entry) => entry.path]) {
    const candidates = new Map([...gone].map((entry) => [idOf(entry), entry]));
    for (const entry of came.filter((each) => !origins.has(each))) {
      const origin = candidates.get(idOf(entry));
      if (origin && gone.delete(origin)) origins.set(entry, origin);
    }
  }
  const files = [
    ...[...gone].map(({ path, rows, delta }): LoggedFile => {
      return { path, event: delta ? 'removed' : 'forgotten', rows: 0, rowsBefore: rows };
    }),
    ...came.flatMap((entry) => arrivalOf(entry, origins.get(entry))),
  ];
  const redeclared =
    earlier !== undefined &&
    (earlier.reading !== ledger.reading || !isDeepStrictEqual(earlier.meanings, ledger.meanings));
  return { files, redeclared };
}

function arrivalOf(entry: Entry, origin: Entry | undefined): LoggedFile[] {
  const { path, rows, rejected } = entry;
  const counts = { rows, ...(rejected > 0 && { rejected }) };
  if (!origin) return [{ path, event: 'new', ...counts }];
  if (origin.sha256 !== entry.sha256)
    return [{ path, event: 'changed', ...counts, rowsBefore: origin.rows }];
  return origin.path === path ? [] : [{ path, event: 'renamed', ...counts }];
}
