/** Reading some of a source's files, as plain data that any process which sees them can run. */
import { discard, type Cluster, type DataFile, type DataType } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { typeName } from '@mw/partitioned-store/internal';
import type { InspectedFile } from '../files/inspect.js';
import { BATCH_BYTES } from '../formats/batch.js';
import { declareColumns } from '../source/columns.js';
import type { Source } from '../source/declaration.js';
import { headerKey } from './header-names.js';
import { ingestFiles } from './ingest.js';
import type { Ingest, RowCounts } from './job.js';

/** What to read, and where to stage it. */
export interface LoadTask extends Pick<Ingest, 'dir' | 'rejectsDir'> {
  readonly source: Source;
  readonly files: readonly InspectedFile[];
  /** The table's undeclared columns so far. */
  readonly extras: readonly (readonly [string, DataType])[];
}

/** Uncommitted data files, and what became of each file's rows. */
export interface LoadTaskResult extends Pick<LoadTask, 'extras'> {
  readonly staged: readonly DataFile[];
  readonly rowCounts: readonly (readonly [path: string, counts: RowCounts])[];
}

/** Runs a task in a session of its own. If it fails, it leaves no file. */
export async function runLoadTask(
  session: Session,
  scratch: string,
  task: LoadTask,
): Promise<LoadTaskResult> {
  const staged = [] as DataFile[];
  const rowCounts = [] as [string, RowCounts][];
  const extras = new Map(task.extras);
  const report: Pick<Ingest, 'onStaged' | 'onCounted'> = {
    onStaged: (files) => staged.push(...files),
    onCounted: ({ path }, counts) => rowCounts.push([path, counts]),
  };
  try {
    const columns = await declareColumns(session, task.source, task.files);
    await ingestFiles({ ...task, ...report, session, scratch, columns, extras }, task.files);
  } catch (error) {
    await abandon(task, { staged, rowCounts });
    throw error;
  }
  return { staged, rowCounts, extras: [...extras] };
}

async function abandon(
  { dir, rejectsDir }: Pick<LoadTask, 'dir' | 'rejectsDir'>,
  { staged, rowCounts }: Omit<LoadTaskResult, 'extras'>,
) {
  await discard({ dir, files: staged });
  await discard({ dir: rejectsDir, files: rowCounts.flatMap(([, { rejects }]) => rejects ?? []) });
}

/** Like `ingestFiles`, with the files shared out among a cluster's tasks. */
export async function ingestOnCluster(
  cluster: Cluster,
  memory: string | undefined,
  job: Ingest,
  files: readonly InspectedFile[],
): Promise<void> {
  const { source, dir, rejectsDir, extras, session } = job;
  const byPath = new Map(files.map((file) => [file.path, file]));
  const how = { timezone: session.timezone, memory, signal: session.signal };
  for (let groups = shareOut(files.map(portable), cluster.slots); groups.length > 0;) {
    const tasks = groups.map((group): LoadTask => ({
      source,
      dir,
      rejectsDir,
      files: group,
      extras: [...extras],
    }));
    const outcomes = await cluster.runTasks<LoadTaskResult>('load', tasks, how);
    groups = [];
    for (const [n, { result }] of outcomes.entries()) {
      if (!result) continue;
      // Two tasks may have met one new column under two spellings or types. The later reads its files again, knowing the first.
      if (!result.extras.every(([name, type]) => agrees(extras, name, type))) {
        await abandon(job, result);
        groups.push([...(tasks[n]?.files ?? [])]);
        continue;
      }
      for (const [name, type] of result.extras) extras.set(name, type);
      job.onStaged(result.staged);
      for (const [path, counts] of result.rowCounts)
        job.onCounted(byPath.get(path) as InspectedFile, counts);
    }
    const failure = outcomes.find(({ error }) => error)?.error;
    if (failure) throw failure;
  }
}

function agrees(known: ReadonlyMap<string, DataType>, name: string, type: DataType): boolean {
  const same = known.get(name);
  return same
    ? typeName(same) === typeName(type)
    : ![...known.keys()].some((other) => headerKey(other) === headerKey(name));
}

/** A download is on shared storage by now, and of a Delta table only the shape is needed. */
function portable(file: InspectedFile): InspectedFile {
  const delta = file.delta && {
    ...file.delta,
    table: { ...file.delta.table, files: [], tombstones: [] },
  };
  return { ...file, remote: undefined, delta };
}

/** Neighbouring files, in groups of about equal size: at least one for each slot, if there are enough. */
function shareOut(files: readonly InspectedFile[], slots: number): InspectedFile[][] {
  const total = files.reduce((sum, { size }) => sum + size, 1);
  const share = Math.min(BATCH_BYTES, total / slots);
  const groups: InspectedFile[][] = [];
  let before = 0;
  for (const file of files) {
    (groups[Math.floor((before + file.size / 2) / share)] ??= []).push(file);
    before += file.size;
  }
  return Object.values(groups);
}
