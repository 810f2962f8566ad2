/** Turns each source in mw.yaml into a loader that a build can call. */
import { join } from 'node:path';
import { previewSource, type LoadSummary, type SourceDeclaration } from '@mw/etl';
import {
  ColumnError,
  declaredShapes,
  historyTableOf,
  isAsDeclared,
  loadPending,
  rejectsTableOf,
  sourceChanges,
} from '@mw/etl/internal';
import type { MwError } from '@mw/partitioned-store';
import { Warehouse, withLocation } from '@mw/partitioned-store/internal';
import type { DeclaredColumn, SourceLoader } from '@mw/sql-warehouse';
import { hideSecrets, withoutSecrets } from '@mw/sql-warehouse/internal';
import { CONFIG_FILE, secretsAt } from '../config.js';
import { sourceOptions, type Workspace } from '../workspace.js';
import { notesOf, reasonOf } from './load-notes.js';

export async function loadersOf(workspace: Workspace): Promise<SourceLoader[]> {
  const warehouse = await Warehouse.open(workspace.warehouse);
  return Promise.all(
    Object.entries(workspace.config.sources).map(async ([name, source]) =>
      loaderOf(
        workspace,
        name,
        source,
        await rejectsTableOf(warehouse, name, source),
        await historyTableOf(warehouse, name, source),
      ),
    ),
  );
}

/** Adds the source's line in mw.yaml to an error, unless the error already names a data file. */
export function withConfigLine(
  { lineOf, expanded }: Workspace,
  name: string,
  error: unknown,
): MwError {
  const column = error instanceof ColumnError ? ['columns', error.column] : [];
  const located = withLocation(error, {
    file: CONFIG_FILE,
    line: lineOf(['sources', name, ...column]),
    table: name,
  });
  return withoutSecrets(located, secretsAt(expanded, 'sources', name));
}

function loaderOf(
  workspace: Workspace,
  name: string,
  source: SourceDeclaration,
  rejectsName: string | undefined,
  historyName: string | undefined,
): SourceLoader {
  const options = sourceOptions(workspace, name, source);
  const secrets = secretsAt(workspace.expanded, 'sources', name);
  const list = workspace.config.checks[name];
  const lineOf = (index: number) => workspace.lineOf(['sources', name, 'checks', index]);
  const fail = (error: unknown): never => {
    throw withConfigLine(workspace, name, error);
  };
  const main = ({ files, computed, changed, overdue }: LoadSummary, rejects = rejectsName) => ({
    name,
    computed,
    changed,
    reason: reasonOf(files) ?? (computed.length > 0 ? 'its declaration changed' : undefined),
    notes: notesOf(files, rejects ?? 'its rejects').map((note) => hideSecrets(note, secrets)),
    error: overdue && withConfigLine(workspace, name, overdue),
  });
  const beside = (table: string, changed: boolean) => {
    const keys = changed ? [null] : [];
    return {
      name: table,
      computed: keys,
      changed: keys,
      reason: changed
        ? `the ${table === historyName ? 'history' : 'rejects'} of ${name}`
        : undefined,
    };
  };
  return {
    tables: [name, rejectsName ?? [], historyName ?? []].flat(),
    checks: list && { list, file: CONFIG_FILE, lineOf, secrets },
    declared: () => {
      const shapes = declaredShapes(source);
      const columns = shapes.table.columns.map((column) => {
        const entry = source.columns?.[column.name];
        if (entry === undefined) return { ...column, required: true };
        const required = [source.key].flat().includes(column.name);
        return typeof entry === 'string'
          ? { ...column, ...(required && { required }) }
          : { ...column, required: required || entry.required, description: entry.description };
      });
      const known = Object.keys(source.columns ?? {}).length > 0;
      const declared = new Map<string, readonly DeclaredColumn[]>([[name, known ? columns : []]]);
      if (historyName) declared.set(historyName, known ? shapes.history.columns : []);
      return rejectsName ? declared.set(rejectsName, shapes.rejects.columns) : declared;
    },
    isAsDeclared: (table) => {
      try {
        return isAsDeclared(options, table);
      } catch (error) {
        return fail(error);
      }
    },
    changes: sourceChanges,
    load: async (how) => {
      const { cluster } = workspace;
      const loaded = await loadPending({ ...options, ...how, cluster }).catch(fail);
      const { table, changed = false } = loaded.rejects ?? {};
      const others = table ? [{ ...beside(table.name, changed), table }] : [];
      const spans =
        historyName && (loaded.history?.table ?? (await how.warehouse.latest(historyName)));
      if (spans)
        others.push({ ...beside(spans.name, loaded.history?.changed ?? false), table: spans });
      return [{ ...main(loaded, table?.name), table: loaded.table }, ...others];
    },
    preview: async ({ scratch, ...how }) => {
      const keepIn = scratch && join(scratch, name);
      const preview = await previewSource({ ...options, ...how, keepIn }).catch(fail);
      const others = rejectsName
        ? [{ ...beside(rejectsName, preview.rejects !== undefined), table: preview.rejects }]
        : [];
      if (historyName)
        others.push({
          ...beside(historyName, preview.history !== undefined),
          table: preview.history,
        });
      return [{ ...main(preview), table: preview.table }, ...others];
    },
  };
}
