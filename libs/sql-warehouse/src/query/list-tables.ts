/** Lists a warehouse's tables, with the size and partitions of each. */
import type { Column, PartitionKey } from '@mw/partitioned-store';
import { scanSql } from '@mw/partitioned-store/duckdb';
import {
  countRows,
  filesByPartition,
  partitionKey,
  sortKeys,
} from '@mw/partitioned-store/internal';
import { readGraph } from '../model/graph.js';
import type { WarehouseOptions } from '../options.js';
import { openReleaseView, type ReadOptions } from '../release/published.js';
import { withConfinedEngine } from '../run/engine.js';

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
    /**
     * The number of rows in each of `partitions`, or undefined where the files have no statistics.
     */
    readonly partitionRows: readonly (number | undefined)[];
  };
}

/** Lists the tables, each after its inputs. */
export function listTables(options: WarehouseOptions & ReadOptions): Promise<TableInfo[]> {
  const { warehouse, models = [], sources = [], signal } = options;
  return withConfinedEngine({ ...options, scratch: undefined }, (engine) =>
    engine.session(async (session) => {
      const view = await openReleaseView(warehouse, options);
      const graph = await readGraph(session, models, sources, options);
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
