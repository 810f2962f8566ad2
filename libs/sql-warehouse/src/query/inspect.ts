/** Looks at the published tables without changing them. */
import {
  countRows,
  filesByPartition,
  partitionKey,
  placed,
  sortKeys,
} from '@mw/partitioned-store/internal';
import type { Column, FileSet, MwError, PartitionKey } from '@mw/partitioned-store';
import { scanSql } from '@mw/partitioned-store/duckdb';
import { readClock } from '../plan/clock.js';
import { readGraph, selectTables } from '../model/graph.js';
import { checkHeaderColumns } from '../model/model.js';
import type { Selection, WarehouseOptions } from '../options.js';
import { withConfinedEngine } from '../run/engine.js';
import { openReleaseView, type ReadOptions } from '../release/published.js';
import { runChecks, type CheckResult } from '../check/run-checks.js';

/** The outcome of {@link check}. */
export interface CheckReport {
  /** Whether every check ran, and none of severity `error` found a row. */
  readonly ok: boolean;
  readonly checks: readonly CheckResult[];
  /** Why some tables could not be checked. */
  readonly errors: readonly MwError[];
}

/** Runs every check on the whole of each published model. */
export function check(
  options: WarehouseOptions & ReadOptions & Pick<Selection, 'select'>,
): Promise<CheckReport> {
  const { warehouse, models = [], sources = [], signal } = options;
  return withConfinedEngine({ ...options, scratch: undefined }, (engine) =>
    engine.session(async (session) => {
      const view = await openReleaseView(warehouse, options);
      const graph = await readGraph(session, models, sources);
      const selected = selectTables(graph, options.select);
      const { at } = readClock(options);
      const checks: CheckResult[] = [];
      const errors: MwError[] = [];
      for (const node of graph.values()) {
        if (!selected.has(node.name)) continue;
        if (node.kind === 'broken') errors.push(node.error);
        if (node.kind !== 'model' || node.model.checks.length === 0) continue;
        const { name, model, references } = node;
        try {
          const table = await view.open(name);
          checkHeaderColumns(model, table);
          const referenced = new Map<string, FileSet>();
          for (const other of references) referenced.set(other, await view.open(other));
          const runs = model.checks.map((each) => ({ check: each, scope: 'all' as const }));
          for (const { result } of await runChecks(session, model, table, runs, referenced, at))
            checks.push(result);
        } catch (error) {
          signal?.throwIfAborted();
          errors.push(placed(error, { file: model.file }));
        }
      }
      const passed = checks.every(
        ({ severity, violations }) => severity === 'warn' || violations === 0,
      );
      return { ok: passed && errors.length === 0, checks, errors };
    }, signal),
  );
}

/** A table of the warehouse. */
export interface TableInfo {
  readonly name: string;
  /** An `orphan` is stored, and no source or model makes it any more. */
  readonly kind: 'source' | 'model' | 'orphan';
  readonly description?: string;
  /** Set when a failure keeps readers from seeing this table's changes. It names the failure. */
  readonly held?: string;
  /** Absent until the table has been released. */
  readonly stored?: {
    /** The Delta version that shows it. A pending version has none. */
    readonly version: number | undefined;
    readonly rows: number;
    readonly bytes: number;
    readonly columns: readonly Column[];
    readonly partitionBy: string | undefined;
    readonly partitions: readonly PartitionKey[];
    /** The rows of each of those. A count that the log lacks is left out. */
    readonly partitionRows: readonly (number | undefined)[];
  };
}

/** Lists the tables, each after its inputs. */
export function listTables(options: WarehouseOptions & ReadOptions): Promise<TableInfo[]> {
  const { warehouse, models = [], sources = [], signal } = options;
  return withConfinedEngine({ ...options, scratch: undefined }, (engine) =>
    engine.session(async (session) => {
      const view = await openReleaseView(warehouse, options);
      const graph = await readGraph(session, models, sources);
      const stored = async (name: string) => {
        const table = await view.open(name);
        const {
          version,
          columns,
          files,
          partitionBy: [partitionBy],
        } = table;
        const counted = `select count(*)::double as rows from (${scanSql(table)})`;
        const rows = countRows(files) ?? (await session.row<{ rows: number }>(counted)).rows;
        const byKey = new Map(
          filesByPartition({ ...table, partitionBy: table.partitionBy.slice(0, 1) }).flatMap(
            (group) => (group[0] ? [[partitionKey(table, group[0]), group] as const] : []),
          ),
        );
        const partitions = partitionBy ? sortKeys(byKey.keys()) : [];
        return {
          version,
          rows,
          bytes: files.reduce((total, { size }) => total + size, 0),
          columns,
          partitionBy,
          partitions,
          partitionRows: partitions.map((key) => countRows(byKey.get(key) ?? [])),
        };
      };
      const tables: TableInfo[] = [];
      for (const name of new Set([...graph.keys(), ...view.names])) {
        const node = graph.get(name);
        tables.push({
          name,
          kind: !node ? 'orphan' : node.kind === 'source' ? 'source' : 'model',
          description: node?.kind === 'model' ? node.model.header.description : undefined,
          held: view.whyHeld(name),
          stored: view.names.includes(name) ? await stored(name) : undefined,
        });
      }
      return tables;
    }, signal),
  );
}
