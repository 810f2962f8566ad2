/** Turns what happened to a source's files into the next version of its table, uncommitted. */
import { discard, MwError, type Cluster, type DataFile } from '@mw/partitioned-store';
import { literal, scanSql, stage } from '@mw/partitioned-store/duckdb';
import type { Changes } from './changes.js';
import { declareColumns, shapeOf } from './declared.js';
import { Draft, mixedPaths, type Address, type Edit } from './draft.js';
import { matchHeader } from './header.js';
import { ingestFiles, type Tally } from './ingest.js';
import type { Copy, Entry, Ledger } from './ledger.js';
import { ingestOnCluster } from './load-task.js';
import { pinned } from './pin.js';
import type { Fate, Reconciled } from './reconcile.js';
import { checkDepartedRows, meaningsOf, undeclaredColumns } from './redeclare.js';
import { REJECTS_SHAPE } from './rejects.js';
import { modifiedWithin, type Surveyed } from './survey.js';
import type { Target } from './target.js';
import { deltaFields } from './typed/delta.js';

/** What a load did with one file. */
export interface FileOutcome {
  readonly path: string;
  /** Only a Delta table's file can be `removed`. */
  readonly event: 'new' | 'grown' | 'rewritten' | 'reloaded' | 'renamed' | 'copy' | 'removed';
  /** The file's old path, or the file that it is a copy of. */
  readonly from?: string;
  /** The rows that the table has from it now. Rows read = rows + rejected. */
  readonly rows: number;
  readonly rejected: number;
  /** Its last line was still being written, and was left for the next load. */
  readonly unfinished?: boolean;
}

export interface ReviseOptions {
  /** Read every file again. */
  readonly reload: boolean;
  /** Where to stage the table's files and the rejects. */
  readonly dir: string;
  readonly rejectsDir: string;
  readonly cluster?: Cluster;
  /** For each of the cluster's tasks. */
  readonly memory?: string;
  readonly onProgress?: (progress: { readonly files: number; readonly of: number }) => void;
}

/** What to do about one file. */
interface Step {
  readonly fate: Fate;
  /** The entry whose rows this file's rows replace, or that it carries on. */
  readonly prior?: Entry;
  /** Where its rows go. A copy has none. */
  readonly address?: Address;
  readonly read: boolean;
}

export type Revision = Awaited<ReturnType<typeof revise>>;

export async function revise(target: Target, changes: Changes, options: ReviseOptions) {
  const { source, table, state, timezone } = target;
  const { session, scratch } = await target.open();
  const columns = await declareColumns(session, source);
  const rereadMoves = columns.some((column) => column.reads.includes('_file'));
  const { steps, retained } = planSteps(changes, target, options.reload, rereadMoves);

  const withRows = retained.filter((entry) => entry.rows > 0);
  const fromScratch = options.reload && withRows.length === 0;
  if (table && state.ledger && options.reload && !fromScratch) {
    checkDepartedRows({ table, ledger: state.ledger }, source, timezone, withRows);
  }

  const { cluster, memory } = options;
  const ingest: typeof ingestFiles = cluster
    ? (job, files) => ingestOnCluster(cluster, memory, job, files)
    : ingestFiles;
  const draft = new Draft(session, table, state, options.dir);
  const extras = new Map(table && !fromScratch ? undeclaredColumns(table, source) : []);
  const tallies = new Map<string, Tally>();
  const stagedRejects: DataFile[] = [];
  const abandon = async () => {
    await draft.discard();
    await discard({ dir: options.rejectsDir, files: stagedRejects });
  };

  try {
    const reads = steps.filter((step) => step.read);
    for (const generation of new Set(reads.map((step) => step.address?.generation ?? 0))) {
      const files = reads.filter((step) => step.address?.generation === generation);
      await pinned(files.map(fileToRead), target, (stable) =>
        ingest(
          {
            ...{ session, scratch, source, columns, extras },
            ...{ dir: options.dir, rejectsDir: options.rejectsDir },
            onStaged: (staged) => draft.add(staged, generation),
            onTally: (file, tally) => {
              tallies.set(file.path, tally);
              if (tally.rejects) stagedRejects.push(tally.rejects);
              options.onProgress?.({ files: tallies.size, of: reads.length });
            },
          },
          stable,
        ),
      );
    }
    // A table with no rows has columns all the same.
    for (const { table: empty } of target.tables.filter(
      (input) => input.table.files.length === 0,
    )) {
      const fields = await deltaFields(session, empty);
      const header = fields.map(({ name }) => name);
      for (const { name, field } of matchHeader(header, columns, [...extras.keys()]).extras)
        extras.set(name, extras.get(name) ?? fields[field]?.type ?? 'string');
    }
    const shape = shapeOf(source, extras);
    for (const { fate, prior } of source.on_change ? [] : steps) {
      if (fate.kind !== 'rewritten' || !prior) continue;
      const lost = await draft.countLost(prior, fate.file.path, shape);
      if (lost > prior.rows / 2) throw needsOnChange(prior, lost);
    }
    if (fromScratch) draft.removeAll();
    else
      await draft.edit([...steps.flatMap(editOf), ...changes.withdrawn.map((from) => ({ from }))]);

    const entries = [...retained];
    const copies: Copy[] = [];
    const copied = new Set(steps.flatMap((step) => (step.address ? [] : step.fate.file.sha256)));
    const files: FileOutcome[] = [];
    for (const step of steps) {
      const { file } = step.fate;
      let tally = (step.read || !step.address ? tallies.get(file.path) : step.prior) ?? NO_ROWS;
      if (!step.read && tally.rejects && step.prior?.path !== file.path) {
        const old = scanSql({ dir: target.rejectsDir, ...REJECTS_SHAPE, files: [tally.rejects] });
        const renamed = `select * replace (${literal(file.path)} as _file) from (${old})`;
        const staged = await stage(session, renamed, { dir: options.rejectsDir });
        stagedRejects.push(...staged.files);
        tally = { ...tally, rejects: staged.files[0] };
      }
      const { rows, rejected, rejects, unfinished } = tally;
      const earlier = earlierForms(step).filter((sha256) => copied.has(sha256));
      const facts = { rows, rejected, rejects, unfinished, ...(earlier.length > 0 && { earlier }) };
      const delta = file.delta && { path: file.delta.path, id: file.delta.table.metadata.id };
      if (step.address) entries.push({ ...identityOf(file), ...step.address, ...facts, delta });
      else copies.push(identityOf(file));
      files.push(...outcomeOf(step, tally, state.ledger));
    }

    for (const { path } of changes.withdrawn) files.push({ path, event: 'removed', ...NO_ROWS });

    const { generations, ...result } = await draft.finish(shape);
    const arrived = files.some(({ event, rows }) => rows > 0 && ARRIVALS.includes(event));
    const ledger: Ledger = {
      reading: target.reading,
      meanings: meaningsOf(source, timezone),
      ...{ entries, copies, generations },
      mixed: fromScratch ? [] : mixedPaths(table, state),
      arrivedAt: (arrived ? undefined : state.ledger?.arrivedAt) ?? new Date().toISOString(),
    };
    return { ...result, ledger, files, abandon };
  } catch (error) {
    await abandon();
    throw error;
  }
}

const NO_ROWS: Tally = { rows: 0, rejected: 0 };
const ARRIVALS: readonly FileOutcome['event'][] = ['new', 'grown', 'rewritten'];

const identityOf = ({ path, stamp, size, sha256, lead }: Surveyed): Copy => ({
  path,
  stamp,
  size,
  sha256,
  lead,
});

function planSteps(
  { fates, departed }: Reconciled,
  { source }: Target,
  reload: boolean,
  rereadMoves: boolean,
) {
  const keeps = (fate: Fate) => fate.kind === 'rewritten' && source.on_change === 'keep';
  const occupied = new Set(fates.map(({ file }) => file.path));
  const retained = [
    ...departed,
    ...fates.flatMap((fate) => (keeps(fate) && 'entry' in fate ? [fate.entry] : [])),
  ]
    .filter((entry) => entry.rows + entry.rejected > 0)
    .map((entry) => (occupied.has(entry.path) ? { ...entry, displaced: true } : entry));
  const nextGeneration = new Map<string, number>();
  for (const { path, generation } of retained) {
    nextGeneration.set(path, Math.max(nextGeneration.get(path) ?? 0, generation + 1));
  }

  const steps = fates.map((fate): Step => {
    const prior = 'entry' in fate && !keeps(fate) ? fate.entry : undefined;
    if ('of' in fate && fate.of !== undefined) return { fate, prior, read: false };
    const { path } = fate.file;
    const generation = prior?.path === path ? prior.generation : (nextGeneration.get(path) ?? 0);
    const carried = fate.kind === 'same' || (fate.kind === 'moved' && !rereadMoves);
    return {
      fate,
      prior,
      address: { path, generation },
      read: reload || !carried || prior?.unfinished === true,
    };
  });
  return { steps, retained };
}

/** How long a log's unfinished last line is waited for, before it counts as a reject. */
const PATIENCE_MS = 60_000;

function fileToRead({ fate: { kind, file }, prior }: Step): Surveyed {
  const isLog = kind === 'grown' || prior?.unfinished === true;
  return isLog && modifiedWithin(file, PATIENCE_MS) ? { ...file, writing: 'lately' } : file;
}

function earlierForms({ fate, prior }: Step): readonly string[] {
  if (!prior || fate.kind === 'rewritten') return [];
  return [...(prior.earlier ?? []), ...(fate.kind === 'grown' ? [prior.sha256] : [])];
}

function editOf({ prior, address, read }: Step): Edit[] {
  if (!prior || prior.rows === 0) return [];
  if (read || !address) return [{ from: prior }];
  return prior.path === address.path ? [] : [{ from: prior, to: address }];
}

function outcomeOf(
  { fate, read }: Step,
  { rows, rejected, unfinished }: Tally,
  before?: Ledger,
): FileOutcome[] {
  const { path, stamp } = fate.file;
  const outcome = (event: FileOutcome['event'], from?: string) => [
    {
      path,
      event,
      ...(from !== undefined && from !== path && { from }),
      rows,
      rejected,
      ...(unfinished && { unfinished }),
    },
  ];
  if ('of' in fate && fate.of !== undefined) {
    const told = before?.copies.some((copy) => copy.path === path && copy.stamp === stamp);
    return told ? [] : outcome('copy', fate.of);
  }
  if (fate.kind === 'same') return read ? outcome('reloaded') : [];
  if (fate.kind === 'moved') return outcome('renamed', fate.entry.path);
  return outcome(fate.kind, 'entry' in fate ? fate.entry.path : undefined);
}

function needsOnChange({ path, rows }: Entry, lost: number): MwError {
  return new MwError(
    'REWRITTEN',
    `the file was rewritten, and ${lost} of its ${rows} rows would go`,
    {
      file: path,
      hint:
        'Nothing was loaded. Give the source `on_change: replace` if this is a correction, or ' +
        '`on_change: keep` if each export overwrites the last.',
    },
  );
}
