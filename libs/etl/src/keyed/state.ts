/** What a keyed source and its history remember from one load to the next. */
import { createHash } from 'node:crypto';
import type { FileDigests, FileSet } from '@mw/partitioned-store';
import {
  contentOf,
  STATE_FILES,
  stateKey,
  type TableVersion,
} from '@mw/partitioned-store/internal';

/** Data files, with a digest of each. */
export interface Digested extends FileSet {
  readonly digests: FileDigests;
}

/** What decides the row of a key. The keys are those of mw.yaml. */
export interface KeyRule {
  readonly key: readonly string[];
  readonly newest?: string;
  readonly deleted?: string;
  readonly history?: boolean;
}

/** The build state of a keyed table. */
export interface KeyedState extends KeyRule {
  /** Of a source with files: all the rows that they gave, superseded ones and delete markers too. */
  readonly rows?: Omit<Digested, 'dir'>;
  /** `deleted` is left out, because it holds a secret. */
  readonly hidesDeleted?: boolean;
  /** Of a history: the {@link fingerprintOf} of the source's rows that it is in step with. */
  readonly follows?: string;
  /** Of a history: the time of its last change, in milliseconds since 1970. */
  readonly clock?: number;
}

/** Reads and writes a {@link KeyedState}. */
export const KEYED = stateKey<KeyedState>('keyed');

/** The columns that tell a stored table's rows apart, if it is a keyed source or the history of one. */
export function keyOf(table: TableVersion | undefined): readonly string[] | undefined {
  return KEYED.read(table)?.key;
}

/** All the rows that a source has loaded. With a key, its table shows only some of them. */
export function allRowsOf(table: TableVersion): Digested {
  const rows = KEYED.read(table)?.rows;
  return rows ? { ...rows, dir: table.dir } : table;
}

/** Changes with a table's rows, and not with how they are spread over files. */
export function fingerprintOf(table: Digested): string {
  const content = Array.from(contentOf(table, table.digests), (pair) => JSON.stringify(pair));
  return createHash('sha256').update(content.sort().join()).digest('hex').slice(0, 32);
}

/** A source's build state, less what it has for a key. */
export function withoutKey(state: TableVersion['state']): TableVersion['state'] {
  const ours = { ...KEYED.write({ key: [] }), ...STATE_FILES.write([]) };
  return Object.fromEntries(Object.entries(state ?? {}).filter(([name]) => !(name in ours)));
}
