/** All that a report shows, as plain data. */
import { rejectsTableName } from '@mw/etl/internal';
import { MwError } from '@mw/partitioned-store';
import { tableIdentifier } from '@mw/partitioned-store/duckdb/internal';
import { Branch, openToRead, withLocation } from '@mw/partitioned-store/internal';
import * as sql from '@mw/sql-warehouse';
import { type QueryHeader, readQueryHeader, streamQuery } from '@mw/sql-warehouse/internal';
import { readTimeline, type Timeline } from '../build/timeline.js';
import { readCells, type Cells } from '../query/formats.js';
import { savedQueries } from '../query/queries.js';
import type { Workspace } from '../workspace.js';
import { checkProject, listTables, type ProjectTable } from './tables.js';

/** With more rows than this, a chart is unreadable and the page is too large to send. */
const CHART_ROWS = 5000;
const REJECTS_SHOWN = 20;

/** A table: its code, its published version, and what a build would do to it. */
export interface TableOverview extends ProjectTable, Pick<sql.OutlinedTable, 'inputs' | 'columns'> {
  readonly code?: { readonly file: string; readonly text: string };
  readonly plan?: sql.PlannedTable;
  readonly checks: readonly sql.CheckResult[];
  /** The first few rejected rows, and the number of all of them. */
  readonly rejects?: Cells & { readonly count: number };
}

/** A saved query that has a chart, with its result or its error. */
export interface Panel {
  readonly name: string;
  readonly file?: string;
  readonly description?: string;
  readonly chart?: sql.Chart;
  readonly result?: Cells;
  readonly error?: MwError;
}

/** What `@mw/report` draws. */
export interface Overview {
  readonly name: string;
  readonly timezone: string;
  /** When the overview was made. */
  readonly time: string;
  readonly release?: number;
  /** Set if it shows a branch, which is on top of that release. */
  readonly branch?: string;
  readonly tables: readonly TableOverview[];
  readonly panels: readonly Panel[];
  readonly lastBuild?: Timeline;
  /** Why some checks could not run, and which sources are overdue. */
  readonly errors: readonly MwError[];
}

/**
 * Starts again if a build publishes meanwhile, so that every figure comes from the same release.
 */
export async function overview(
  workspace: Workspace,
  options: sql.WarehouseOptions,
): Promise<Overview> {
  const { name, timezone } = workspace.config;
  const { branch } = options;
  const open = () => openToRead(options.warehouse, branch);
  for (let attempt = 0; attempt < 3; attempt++) {
    const before = await open();
    const listed = await listTables(workspace, options);
    const checked = await checkProject(workspace, options);
    const tables = await describeTables(listed, checked.checks, options);
    const panels = await readPanels(workspace.root, options);
    const lastBuild = branch === undefined ? await readTimeline(workspace.warehouse) : undefined;
    if (before.release?.number === (await open()).release?.number)
      return {
        name,
        timezone,
        time: new Date().toISOString(),
        release: before instanceof Branch ? before.head.base : before.release?.number,
        branch,
        tables,
        panels,
        lastBuild,
        errors: checked.errors,
      };
  }
  throw new MwError('BUSY', 'builds kept publishing while the tables were being read', {
    hint: 'Try again between builds.',
  });
}

async function describeTables(
  tables: readonly ProjectTable[],
  checks: readonly sql.CheckResult[],
  options: sql.WarehouseOptions,
): Promise<TableOverview[]> {
  const outline = await sql.outline(options);
  const plan = await sql.plan(options);
  const described: TableOverview[] = [];
  for (const table of tables) {
    const isIt = ({ name }: { name: string }) => name === table.name;
    const { inputs = [], columns = [] } = outline.tables.find(isIt) ?? {};
    const model = options.models?.find(isIt);
    const rejected =
      table.kind === 'source'
        ? tables.find(({ name }) => name === rejectsTableName(table.name))
        : undefined;
    const sample = (name: string) =>
      `select _file as file, line, column_name, reason, left(raw, 300) as raw from ${tableIdentifier(name)} order by _file, _row`;
    described.push({
      ...table,
      inputs,
      columns,
      code: model && { file: model.file ?? model.name, text: model.text },
      plan: plan.tables.find(isIt),
      checks: checks.filter((check) => check.table === table.name),
      rejects: rejected?.stored && {
        count: rejected.stored.rows,
        ...(await streamQuery(
          sample(rejected.name),
          { ...options, limit: REJECTS_SHOWN },
          readCells,
        )),
      },
    });
  }
  return described;
}

async function readPanels(root: string, options: sql.WarehouseOptions): Promise<Panel[]> {
  const panels: Panel[] = [];
  for (const query of await savedQueries(root)) {
    const { name, file } = query;
    let header: QueryHeader = {};
    try {
      header = readQueryHeader(query);
      const { chart, description } = header;
      if (!chart) continue;
      const result = await streamQuery(query, { ...options, limit: CHART_ROWS + 1 }, readCells);
      if (result.rows.length > CHART_ROWS)
        throw new MwError(
          'BAD_CHART',
          `a chart's query may give ${CHART_ROWS} rows, and this gives more`,
          { hint: 'Group it, or add a LIMIT.' },
        );
      panels.push({ name, file, description, chart, result });
    } catch (error) {
      options.signal?.throwIfAborted();
      panels.push({ name, file, chart: header.chart, error: withLocation(error, { file }) });
    }
  }
  return panels;
}
