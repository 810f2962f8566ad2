import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commitWithState, contentOf, findTable, MwError } from '@mw/partitioned-store';
import type { Cluster, Content, PartitionKey, Shape, Snapshot } from '@mw/partitioned-store';
import { digestFiles, lacksDigests } from '@mw/partitioned-store/duckdb';
import { findChanges } from './changes.js';
import { folderColumns } from './files/folder-columns.js';
import type { Ledger } from './ledger.js';
import { FilesMoved } from './pin.js';
import { isSettled, REJECTS_SHAPE, settleRejects } from './rejects.js';
import { revise, type ReviseOptions, type Revision } from './revise.js';
import { allowsRejects, durationMs, type Source } from './source.js';
import type { FileOutcome } from './table/outcomes.js';
import { withTarget, type SourceOptions, type Target } from './target.js';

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
  readonly table: Snapshot;
  /** The rejects table. It exists once the source allows rejects. */
  readonly rejects?: { readonly table: Snapshot; readonly changed: boolean };
}

/** A table as a load would leave it. */
export interface Foreseen {
  readonly shape: Shape;
  readonly content: Content;
}

/** The outcome of {@link previewSource}. */
export interface LoadPreview extends LoadSummary {
  /** Each is absent when the load would leave it as it is. */
  readonly table?: Foreseen;
  readonly rejects?: Foreseen;
}

const NOTHING = { files: [], computed: [], changed: [] };

/** Brings a source's table up to date with its files, in one commit or none. */
export function loadSource(options: LoadOptions): Promise<LoadResult> {
  return withTarget(options, (target) => loadTarget(target, options));
}

type How = Pick<LoadOptions, 'full' | 'onProgress' | 'cluster' | 'memory'>;

export async function loadTarget(target: Target, how: How): Promise<LoadResult> {
  const revision = await prepare(target, how, target);
  const table = revision ? await commitRevision(target, revision) : target.table;
  const ledger = revision?.ledger ?? target.state.ledger;
  if (!table || !ledger) throw new TypeError('a first load always commits');
  const rejects = await settleRejects(target.rejectsDir, ledger.entries, {
    create: allowsRejects(target.source),
    session: async () => (await target.open()).session,
  });
  const { files, computed, changed } = revision ?? NOTHING;
  return { table, rejects, files, computed, changed, overdue: overdue(target.source, ledger) };
}

/** What {@link loadSource} would do. It reads the changed files, and leaves the warehouse alone. */
export function previewSource(options: LoadOptions): Promise<LoadPreview> {
  return withTarget({ ...options, scratch: undefined }, async (target) => {
    const { session, scratch } = await target.open();
    const dirs = { dir: join(scratch, 'table'), rejectsDir: join(scratch, 'rejects') };
    const revision = await prepare(target, { ...options, cluster: undefined }, dirs);
    const ledger = revision?.ledger ?? target.state.ledger;
    const files = (ledger?.entries ?? []).flatMap(({ rejects }) => {
      const staged = join(dirs.rejectsDir, rejects?.path ?? '');
      return rejects ? [existsSync(staged) ? { ...rejects, path: staged } : rejects] : [];
    });
    const rejects = { dir: target.rejectsDir, ...REJECTS_SHAPE, files };
    const stored = await findTable(target.rejectsDir);
    const due = stored
      ? !isSettled(stored, files)
      : allowsRejects(target.source) || files.length > 0;
    const content = due && contentOf(rejects, await digestFiles(session, rejects));
    const { computed, changed } = revision ?? NOTHING;
    return {
      ...{ files: revision?.files ?? [], computed, changed },
      table: revision && { shape: revision.change.shape, content: revision.content },
      rejects: content ? { shape: REJECTS_SHAPE, content } : undefined,
      overdue: ledger && overdue(target.source, ledger),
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

async function commitRevision({ table, dir, signal }: Target, revision: Revision) {
  try {
    signal?.throwIfAborted();
    const state = { digests: revision.digests, source: revision.ledger };
    return await commitWithState(table ?? dir, revision.change, state);
  } catch (error) {
    // After any other failure the commit may have landed, and then it names these files.
    if (error instanceof MwError || error === signal?.reason) await revision.abandon();
    throw error;
  }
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
