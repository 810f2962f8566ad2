/** The newest commit of each table, opened when it is first needed. */
import { findTable, MwError, tableDir } from '@mw/partitioned-store';
import type { Engine } from '@mw/partitioned-store/duckdb';
import type { WarehouseOptions } from './options.js';
import { readTableState, type TableState } from './plan/state.js';

export interface Catalog {
  readonly find: (name: string) => Promise<TableState | undefined>;
  /** Like `find` for each name, but a table that has never been built is an error. */
  readonly need: (names: readonly string[], by: string) => Promise<Map<string, TableState>>;
  readonly set: (name: string, held: TableState | undefined) => void;
}

export function openCatalog(engine: Engine, { warehouse, signal }: WarehouseOptions): Catalog {
  const tables = new Map<string, Promise<TableState | undefined>>();
  const find = (name: string) => {
    const held =
      tables.get(name) ??
      findTable(tableDir(warehouse, name)).then(
        (table) => table && readTableState(engine, table, signal),
      );
    tables.set(name, held);
    return held;
  };
  return {
    find,
    set: (name, held) => tables.set(name, Promise.resolve(held)),
    need: async (names, by) => {
      const found = new Map<string, TableState>();
      for (const name of names) {
        const held = await find(name);
        if (!held) throw notBuilt(name, by);
        found.set(name, held);
      }
      return found;
    },
  };
}

export function notBuilt(name: string, by: string): MwError {
  return new MwError('NOT_BUILT', `it needs ${name}, which has not been built`, {
    table: by,
    hint: `Select +${by} to build what it needs as well.`,
  });
}
