import { join, resolve } from 'node:path';
import { rejectsTableName, type Inference } from '@mw/etl';
import type { RunResult } from '@mw/mapreduce';
import type { Snapshot, Vacuumed } from '@mw/partitioned-store';
import type { ResultStream, Row } from '@mw/partitioned-store/duckdb';
import * as sql from '@mw/sql-warehouse';
import { addSource, type AddOptions } from './add.js';
import { feedsOf } from './feeds.js';
import { jobModels, runProjectJob, type JobOptions } from './jobs.js';
import { resolveQuery, savedQueries, writeResult, type Output } from './queries.js';
import { forget, statusOfSources, type Forgotten } from './sources.js';
import { compactTables, dropTable, restoreTable, tableHistory, vacuumTables } from './upkeep.js';
import type { Compacted, TableVersion } from './upkeep.js';
import { readWorkspace, sweepScratch, type Workspace } from './workspace.js';

/** What every call takes. */
export interface CallOptions {
  /** Aborting stops the work soon, and leaves the last release as it was. */
  readonly signal?: AbortSignal;
}

/** How to build. */
export type BuildOptions = CallOptions & sql.Selection & Pick<sql.BuildOptions, 'onProgress'> & Pick<Workspace, 'cluster'>;

/** How to run a query. */
export type QueryOptions = CallOptions &
  Pick<sql.QueryOptions, 'params' | 'limit' | 'draft' | 'at'>;

/** Which tables to look at. */
export type InspectOptions = CallOptions & sql.ReadOptions & Pick<sql.Selection, 'select'>;

/** A table of a project. */
export interface ProjectTable extends sql.TableInfo {
  /** For a source: how many files it has loaded, and how many rows are from files now gone. */
  readonly files?: { readonly loaded: number; readonly gone: number; readonly goneRows: number };
}

/**
 * A project on disk. It holds nothing open, and each call reads the project's files and the newest
 * release afresh.
 */
export interface Project {
  readonly name: string;
  readonly dir: string;
  readonly warehouse: string;
  /** Loads and computes what is stale, checks it and publishes it. See `ok` in the result. */
  build(options?: BuildOptions): Promise<sql.BuildResult>;
  /** What a build would compute, and why. Changes nothing. */
  plan(options?: CallOptions & sql.Selection): Promise<sql.Plan>;
  /** Runs SQL, or the saved query of that name. */
  query<T = Row>(sqlOrName: string, options?: QueryOptions): Promise<sql.QueryResult<T>>;
  /** Like `query`, but hands the rows to `consume` in batches. */
  streamQuery<T>(
    sqlOrName: string,
    options: QueryOptions,
    consume: (result: ResultStream) => Promise<T>,
  ): Promise<T>;
  /** Like `query`, but writes the result as CSV, JSON or Parquet. */
  writeQuery(sqlOrName: string, options: QueryOptions & Output): Promise<void>;
  /** The names of the saved queries. */
  queries(): Promise<string[]>;
  /** Runs every check on the published tables. */
  check(options?: InspectOptions): Promise<sql.CheckReport>;
  /** Recomputes the models from the source tables, and compares. */
  verify(options?: InspectOptions): Promise<sql.Verification>;
  /** Runs each MapReduce model and its `twin` on the published tables, and compares them. */
  compare(options?: InspectOptions): Promise<sql.Comparison>;
  /** Runs a MapReduce model, a module or `wordcount`. An input may be the name of a table. */
  runJob(job: string, options?: JobOptions): Promise<RunResult>;
  tables(options?: CallOptions & sql.ReadOptions): Promise<ProjectTable[]>;
  /** Infers a source from every row of its files, and writes it into mw.yaml. */
  add(options: AddOptions): Promise<Inference>;
  /** Removes the rows of files that have gone. The next build passes that on and publishes it. */
  forget(files: readonly string[], options?: CallOptions): Promise<Forgotten[]>;
  /** A table as it is published, for `@mw/partitioned-store` or `@mw/mapreduce` to read. */
  snapshot(table: string, options?: sql.ReadOptions): Promise<Snapshot>;
  /** A table's commits, newest first. */
  history(table: string, options?: { readonly limit?: number }): Promise<TableVersion[]>;
  /** Returns a table to an earlier version, as a new one, and publishes that. */
  restore(
    table: string,
    to: { readonly version: number },
  ): Promise<{ version: number; rows: number | undefined; release: number }>;
  /** Takes a table, with its rejects, out of the warehouse. One that is still made needs `force`. */
  drop(
    table: string,
    options?: { readonly force?: boolean },
  ): Promise<{ tables: string[]; movedTo: string[] }>;
  /** Merges small files, by default in every table. Nothing becomes stale. */
  compact(
    options?: CallOptions & { readonly tables?: readonly string[]; readonly targetBytes?: number },
  ): Promise<Compacted[]>;
  /** Lists, and with `apply` removes, the files that no release within `keep` (by default `7d`) needs. */
  vacuum(
    options?: CallOptions & { readonly apply?: boolean; readonly keep?: string },
  ): Promise<(Vacuumed & { readonly table: string })[]>;
  /** Copies the published tables into one DuckDB file, or into a tree of Parquet files. */
  export(
    format: 'duckdb' | 'parquet',
    path: string,
    options?: CallOptions & Pick<sql.ExportOptions, 'select' | 'force'>,
  ): Promise<sql.Exported[]>;
}

/**
 * Opens the project whose mw.yaml is in `dir`.
 * @param options.warehouse Where its tables are. The default is `warehouse` in `dir`.
 */
// eslint-disable-next-line @typescript-eslint/require-await -- a bad mw.yaml must reject, not throw
export async function openProject(
  dir: string,
  options: { readonly warehouse?: string } = {},
): Promise<Project> {
  const root = resolve(dir);
  const warehouse = resolve(options.warehouse ?? join(root, 'warehouse'));
  const workspace = () => readWorkspace(root, warehouse);
  const withCall = async <T extends object>(call: T, now = workspace()) => ({
    ...call,
    ...(await warehouseOf(now)),
  });

  return {
    name: workspace().config.name,
    dir: root,
    warehouse,
    build: async (call = {}) => {
      const now = { ...workspace(), cluster: call.cluster };
      await sweepScratch(now);
      return sql.build(await withCall(call, now));
    },
    plan: async (call = {}) => sql.plan(await withCall(call)),
    query: async (text, call = {}) =>
      sql.query(await resolveQuery(root, text), await withCall(call)),
    streamQuery: async (text, call, consume) =>
      sql.streamQuery(await resolveQuery(root, text), await withCall(call), consume),
    writeQuery: async (text, call) =>
      writeResult(await resolveQuery(root, text), await withCall(call), call),
    queries: async () => (await savedQueries(root)).map(({ name }) => name),
    check: async (call = {}) => checkProject(workspace(), call),
    verify: async (call = {}) => sql.verify(await withCall(call)),
    compare: async (call = {}) => sql.compareTwins(await withCall(call)),
    runJob: async (job, call = {}) => runProjectJob(workspace(), job, call),
    tables: async (call = {}) => listTables(workspace(), call),
    add: async (call) => addSource(workspace(), call),
    forget: async (files, call = {}) => forget(workspace(), files, call.signal),
    snapshot: async (table, call) => (await sql.openEdition(warehouse, call)).open(table),
    history: async (table, call = {}) => tableHistory(workspace(), table, call.limit),
    restore: async (table, { version }) => restoreTable(workspace(), table, version),
    drop: async (table, { force = false } = {}) => {
      const { models = [], sources = [] } = await withCall({});
      const made = [...models.map(({ name }) => name), ...sources.flatMap(({ tables }) => tables)];
      return dropTable(workspace(), table, made, force);
    },
    compact: async (call = {}) => compactTables(workspace(), call),
    vacuum: async (call = {}) => vacuumTables(workspace(), call),
    export: async (format, path, call = {}) =>
      (format === 'duckdb' ? sql.exportDuckDB : sql.exportParquet)(path, await withCall(call)),
  };
}

async function warehouseOf(workspace: Workspace): Promise<sql.WarehouseOptions> {
  const { root, warehouse, engine } = workspace;
  const models = [
    ...(await sql.readSqlFiles(join(root, 'models'), root)),
    ...(await jobModels(workspace)),
  ];
  return { warehouse, ...engine, models, sources: feedsOf(workspace) };
}

async function checkProject(workspace: Workspace, call: InspectOptions): Promise<sql.CheckReport> {
  const report = await sql.check({ ...call, ...(await warehouseOf(workspace)) });
  const statuses = call.select?.length
    ? []
    : [...(await statusOfSources(workspace, call.signal)).values()];
  const overdue = statuses.flatMap((status) => status.overdue ?? []);
  return {
    ...report,
    ok: report.ok && overdue.length === 0,
    errors: [...overdue, ...report.errors],
  };
}

async function listTables(
  workspace: Workspace,
  call: CallOptions & sql.ReadOptions,
): Promise<ProjectTable[]> {
  const { sources } = workspace.config;
  const statuses = await statusOfSources(workspace, call.signal);
  const tables = await sql.listTables({ ...call, ...(await warehouseOf(workspace)) });
  return tables.map((table) => {
    const owner = Object.keys(sources).find((name) => rejectsTableName(name) === table.name);
    if (owner && table.kind === 'source')
      return { ...table, description: `The rows that ${owner} rejected` };
    const files = statuses.get(table.name)?.files;
    if (!files) return table;
    const gone = files.filter((file) => file.gone);
    const goneRows = gone.reduce((total, { rows }) => total + rows, 0);
    const description = sources[table.name]?.description;
    return { ...table, description, files: { loaded: files.length, gone: gone.length, goneRows } };
  });
}
