/** Lists and checks the published tables, and adds the status of each source's files. */
import { rejectsTableName } from '@mw/etl/internal';
import * as sql from '@mw/sql-warehouse';
import { statusOfSources } from '../sources/status.js';
import type { Workspace } from '../workspace.js';

/** A table of a project. */
export interface ProjectTable extends sql.TableInfo {
  /** For a source: how many files it has loaded, and how many rows are from files now gone. */
  readonly files?: { readonly loaded: number; readonly gone: number; readonly goneRows: number };
}

export async function checkProject(
  workspace: Workspace,
  call: sql.WarehouseOptions & sql.ReadOptions & Pick<sql.Selection, 'select'>,
): Promise<sql.CheckReport> {
  const report = await sql.check(call);
  const statuses = call.select?.length
    ? []
    : [...(await statusOfSources(workspace, call.signal, call.branch)).values()];
  const overdue = statuses.flatMap((status) => status.overdue ?? []);
  return {
    ...report,
    ok: report.ok && overdue.length === 0,
    errors: [...overdue, ...report.errors],
  };
}

export async function listTables(
  workspace: Workspace,
  call: sql.WarehouseOptions & sql.ReadOptions,
): Promise<ProjectTable[]> {
  const sources = { ...workspace.config.sources, ...workspace.config.databases };
  const statuses = await statusOfSources(workspace, call.signal, call.branch);
  const tables = await sql.listTables(call);
  return tables.map((table) => {
    const owner = Object.keys(sources).find((name) => rejectsTableName(name) === table.name);
    if (owner && table.kind === 'source')
      return { ...table, description: `The rows that ${owner} rejected` };
    const files = statuses.get(table.name)?.files;
    const description = sources[table.name]?.description;
    if (!files) return description === undefined ? table : { ...table, description };
    const gone = files.filter((file) => file.gone);
    const goneRows = gone.reduce((total, { rows }) => total + rows, 0);
    return { ...table, description, files: { loaded: files.length, gone: gone.length, goneRows } };
  });
}
