import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  MwError,
  type Cluster,
  type FileSet,
  type PartitionKey,
  type Shape,
} from '@mw/partitioned-store';
import { contentOf, type Content, type TableVersion } from '@mw/partitioned-store/internal';
import { digestFiles, lacksDigests } from '@mw/partitioned-store/duckdb';
import { findChanges } from './changes.js';
import { folderColumns } from './files/folder-columns.js';
import type { Ledger } from './ledger.js';
import { FilesMoved } from './pin.js';
import { REJECTS_SHAPE } from './rejects.js';
import { revise, type ReviseOptions, type Revision } from './revise.js';
import { durationMs, type Source } from './source.js';
import type { FileOutcome } from './table/outcomes.js';
import { saveSource, unsettledRejects, type SavedSource } from './table/save.js';
import { changeTarget, checkNoClash, readTarget } from './target.js';
import type { PendingOptions, SourceOptions, Target } from './target.js';

/** How to load. */
export interface LoadOptions extends SourceOptions, Pick<ReviseOptions, 'onProgress'> {
  /** Read every file again. Rows whose files have gone are kept. */
  readonly full?: boolean;
  /** Read the files there, and not in this process. */
  readonly cluster?: Cluster;
}

/** What a load did, or would do. */
export interface LoadSummary {
  /** Each file that something happened to. */
  readonly files: readonly FileOutcome[];
  /** The partitions that were worked out, and those of them whose rows then differed. */
  readonly computed: readonly PartitionKey[];
  readonly changed: readonly PartitionKey[];
  /** Set when the source has a `fresh_within` and no rows have arrived for that long. */
  readonly overdue?: MwError;
}

/** The outcome of {@link loadSource}. */
export interface LoadResult extends LoadSummary {
  readonly table: LoadedTable;
  /** The rejects table. It exists once the source allows rejects. */
  readonly rejects?: { readonly table: LoadedTable; readonly changed: boolean };
}

/** A table after a load. */
export interface LoadedTable extends FileSet {
  /**
   * The Delta version that shows it. There is none if a build has left changes to this table
   * pending: the load's rows then wait with those, and the next build that passes publishes both.
   */
  readonly version: number | undefined;
}

/** A table as a load would leave it. */
export interface TableContents {
  readonly shape: Shape;
  readonly content: Content;
}

/** The outcome of {@link previewSource}. */
export interface LoadPreview extends LoadSummary {
  /** Each is absent when the load would leave it as it is. */
  readonly table?: TableContents;
  readonly rejects?: TableContents;
}

type How = Pick<LoadOptions, 'full' | 'onProgress' | 'cluster' | 'memory'>;

/** Brings a source's table up to date with its files, in one commit or none. */
export function loadSource(options: LoadOptions): Promise<LoadResult> {
  return changeTarget(options, (target) => loadAndCommit(target, options));
}

/** Like {@link loadSource}, for a build: it saves pending versions, and commits nothing. */
export function loadPending(options: PendingOptions & How): Promise<LoadSummary & SavedSource> {
  return changeTarget(options, (target) => load(target, options));
}

export async function loadAndCommit(target: Target, how: How): Promise<LoadResult> {
  const loaded = await load(target, how);
  return { ...loaded, ...(await commitSource(target, loaded)) };
}

/** Puts what was saved into the Delta logs, unless it rests on changes that a build has yet to check. */
export async function commitSource({ warehouse }: Target, saved: SavedSource) {
  const commit = async (table: TableVersion): Promise<LoadedTable> => {
    const version = saved.table.direct ? await warehouse.commitDirectly(table) : undefined;
    const { dir, columns, partitionBy, files } = table;
    return { dir, columns, partitionBy, files, version };
  };
  const table = await commit(saved.table);
  const rejects = saved.rejects && { ...saved.rejects, table: await commit(saved.rejects.table) };
  return { table, rejects };
}

async function load(target: Target, how: How): Promise<LoadSummary & SavedSource> {
  const revision = await prepare(target, how, target);
  if (target.signal?.aborted) await revision?.abandon();
  target.signal?.throwIfAborted();
  const ledger = revision?.ledger ?? target.state.ledger;
  if (!ledger) throw new TypeError('a first load always has a revision');
  const saved = await saveSource(target, ledger, revision?.version);
  return { ...saved, ...summaryOf(target, revision) };
}

function summaryOf({ source, state }: Target, revision: Revision | undefined): LoadSummary {
  const ledger = revision?.ledger ?? state.ledger;
  return {
    files: revision?.files ?? [],
    computed: revision?.version.computed ?? [],
    changed: revision?.version.changed ?? [],
    overdue: ledger && overdue(source, ledger),
  };
}

/** What {@link loadSource} would do. It reads the changed files, and leaves the warehouse alone. */
export function previewSource(
  options: (SourceOptions | PendingOptions) & How,
): Promise<LoadPreview> {
  return readTarget({ ...options, scratch: undefined }, async (target) => {
    checkNoClash(target);
    const { session, scratch } = await target.open();
    const dirs = { dir: join(scratch, 'table'), rejectsDir: join(scratch, 'rejects') };
    const revision = await prepare(target, { ...options, cluster: undefined }, dirs);
    const files = unsettledRejects(target, revision?.ledger ?? target.state.ledger)?.map((file) => {
      const staged = join(dirs.rejectsDir, file.path);
      return existsSync(staged) ? { ...file, path: staged } : file;
    });
    const rejects = files && { dir: target.rejectsDir, ...REJECTS_SHAPE, files };
    return {
      ...summaryOf(target, revision),
      table: revision && { shape: revision.version, content: revision.version.content },
      rejects: rejects && {
        shape: REJECTS_SHAPE,
        content: contentOf(rejects, await digestFiles(session, rejects)),
      },
    };
  });
}

async function prepare(
  target: Target,
  { full = false, onProgress, cluster, memory }: How,
  { dir, rejectsDir }: Pick<ReviseOptions, 'dir' | 'rejectsDir'>,
): Promise<Revision | undefined> {
  const { ledger, digests } = target.state;
  const reload = full || !ledger || isOutdated(ledger, target);
  const changes = await findChanges(target, reload);

  const stamps = new Set(ledger?.copies.map(({ path, stamp }) => `${stamp}:${path}`));
  const untouched = changes.fates.every(({ file, ...fate }) =>
    fate.kind === 'same'
      ? fate.entry?.stamp === file.stamp && !fate.entry.unfinished
      : fate.kind === 'copy' && stamps.has(`${file.stamp}:${file.path}`),
  );
  const ours = target.table && !lacksDigests(target.table, digests);
  if (!reload && untouched && ours && changes.withdrawn.length === 0) return undefined;

  const attempt = () =>
    revise(target, changes, { reload, dir, rejectsDir, onProgress, cluster, memory });
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof FilesMoved)) throw error;
    for (const path of error.paths) target.restless.add(path);
    return attempt();
  }
}

/** Whether the files must be read again, though they have not changed. */
function isOutdated(ledger: Ledger, { reading, source }: Target): boolean {
  const lacksFolders = !ledger.folderValues && folderColumns(ledger.entries).length > 0;
  const keepsDiffers = ledger.keeps === (source.on_change !== 'keep');
  return (
    ledger.reading !== reading || lacksFolders || keepsDiffers || ledger.columnsInDoubt === true
  );
}

export function overdue(
  { fresh_within: limit }: Source,
  { arrivedAt }: Ledger,
): MwError | undefined {
  if (limit === undefined || Date.now() - Date.parse(arrivedAt) <= durationMs(limit))
    return undefined;
  return new MwError(
    'OVERDUE',
    `no rows have arrived since ${arrivedAt}, and fresh_within is ${limit}`,
  );
}
