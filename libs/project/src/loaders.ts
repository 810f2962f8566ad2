/** Plugs a project's sources into the warehouse's build. */
import { ColumnError, declaredShapes, loadPending, previewSource, rejectsTableOf } from '@mw/etl';
import type { FileOutcome, LoadSummary, SourceDeclaration } from '@mw/etl';
import type { MwError } from '@mw/partitioned-store';
import { placed, Warehouse } from '@mw/partitioned-store/internal';
import type { DeclaredColumn, SourceLoader } from '@mw/sql-warehouse';
import { CONFIG_FILE } from './config.js';
import { sourceOptions, type Workspace } from './workspace.js';

const NOTES_SHOWN = 10;

export async function loadersOf(workspace: Workspace): Promise<SourceLoader[]> {
  const warehouse = await Warehouse.open(workspace.warehouse);
  return Promise.all(
    Object.entries(workspace.config.sources).map(async ([name, source]) =>
      loaderOf(workspace, name, source, await rejectsTableOf(warehouse, name, source)),
    ),
  );
}

/** An error that names no data file is about the declaration, and gets its line. */
export function inConfig({ lineOf }: Workspace, name: string, error: unknown): MwError {
  const column = error instanceof ColumnError ? ['columns', error.column] : [];
  return placed(error, {
    file: CONFIG_FILE,
    line: lineOf(['sources', name, ...column]),
    table: name,
  });
}

function loaderOf(
  workspace: Workspace,
  name: string,
  source: SourceDeclaration,
  rejectsName: string | undefined,
): SourceLoader {
  const options = sourceOptions(workspace, name, source);
  const fail = (error: unknown): never => {
    throw inConfig(workspace, name, error);
  };
  const main = ({ files, computed, changed, overdue }: LoadSummary, rejects = rejectsName) => ({
    name,
    computed,
    changed,
    reason: reasonOf(files) ?? (computed.length > 0 ? 'its declaration changed' : undefined),
    notes: notesOf(files, rejects ?? 'its rejects'),
    error: overdue && inConfig(workspace, name, overdue),
  });
  const rejects = (table: string, changed: boolean) => {
    const keys = changed ? [null] : [];
    return {
      name: table,
      computed: keys,
      changed: keys,
      reason: changed ? `the rejects of ${name}` : undefined,
    };
  };
  return {
    tables: rejectsName ? [name, rejectsName] : [name],
    declared: () => {
      const shapes = declaredShapes(source);
      const columns = shapes.table.columns.map((column) => {
        const said = source.columns?.[column.name];
        if (said === undefined) return { ...column, required: true };
        return typeof said === 'string'
          ? column
          : { ...column, required: said.required, description: said.description };
      });
      const known = Object.keys(source.columns ?? {}).length > 0;
      const declared = new Map<string, readonly DeclaredColumn[]>([[name, known ? columns : []]]);
      return rejectsName ? declared.set(rejectsName, shapes.rejects.columns) : declared;
    },
    load: async (how) => {
      const { cluster } = workspace;
      const loaded = await loadPending({ ...options, ...how, cluster }).catch(fail);
      const { table, changed = false } = loaded.rejects ?? {};
      const others = table ? [{ ...rejects(table.name, changed), table }] : [];
      return [{ ...main(loaded, table?.name), table: loaded.table }, ...others];
    },
    preview: async (how) => {
      const preview = await previewSource({ ...options, ...how }).catch(fail);
      const others = rejectsName
        ? [{ ...rejects(rejectsName, preview.rejects !== undefined), table: preview.rejects }]
        : [];
      return [{ ...main(preview), table: preview.table }, ...others];
    },
  };
}

function reasonOf(files: readonly FileOutcome[]): string | undefined {
  const events = new Set(files.map(({ event }) => event).filter((event) => event !== 'copy'));
  const parts = [...events].map((event) => {
    const [first, ...more] = files.filter((file) => file.event === event);
    return more.length === 0
      ? `${first?.path ?? ''} is ${event}`
      : `${more.length + 1} files are ${event}`;
  });
  return parts.join(', ') || undefined;
}

/** Rows that left the table come first, and are counted even where their notes are left out. */
function notesOf(files: readonly FileOutcome[], rejectsName: string): string[] {
  const byLoss = files.toSorted((a, b) => (b.removed ?? 0) - (a.removed ?? 0));
  const noted = byLoss
    .map((file) => ({ removed: file.removed ?? 0, notes: notesOn(file, rejectsName) }))
    .filter(({ notes }) => notes.length > 0);
  const hidden = noted.length > NOTES_SHOWN + 1 ? noted.splice(NOTES_SHOWN) : [];
  const notes = noted.flatMap((each) => each.notes);
  if (hidden.length === 0) return notes;
  const removed = hidden.reduce((total, each) => total + each.removed, 0);
  const loss = removed > 0 ? `, from which ${rowCount(removed)} went` : '';
  return [...notes, `and ${hidden.length} more such files${loss}`];
}

const rowCount = (rows: number) => `${rows} ${rows === 1 ? 'row' : 'rows'}`;

function notesOn(file: FileOutcome, rejectsName: string): string[] {
  const { path, event, from = '', rows, rejected, removed, added = 0 } = file;
  const notes = [];
  if (event === 'copy') notes.push(`${path} is a copy of ${from}, and adds nothing`);
  if (file.byContent)
    notes.push(`${path} is taken for ${from} under a new name, since it has that file's content`);
  if (event === 'removed')
    notes.push(`${path} has left its Delta table, with ${rowCount(removed ?? 0)}`);
  else if (removed !== undefined)
    notes.push(`${path}: ${rowCount(removed)} went and ${added} came`);
  if (rejected > 0 && event !== 'renamed')
    notes.push(`${path}: ${rejected} of ${rows + rejected} rows rejected; see ${rejectsName}`);
  if (file.unfinished)
    notes.push(`${path}: its last line is still being written, and is left for the next build`);
  return notes;
}
