/** The stored tables as one build or plan reads them. */
import { MwError, type FileSet } from '@mw/partitioned-store';
import { contentOf, type TableVersion, type Warehouse } from '@mw/partitioned-store/internal';
import { digestFiles, lacksDigests, type Engine } from '@mw/partitioned-store/duckdb';
import type { TableContents } from '../options.js';
import { MODEL_STATE, type ModelState } from './state.js';

/** A version of a table, with the digests of all that it holds. */
export interface TableState extends TableContents {
  /** It is `unsaved` also if some digests had to be computed. */
  readonly version: TableVersion;
  readonly rows: FileSet;
  readonly state: ModelState | undefined;
}

export interface StoredTables {
  /** The newest version, pending or not. It is read afresh each time. */
  readonly latest: (name: string) => Promise<TableState | undefined>;
  readonly published: (name: string) => Promise<TableState | undefined>;
  /** A version that some model was built from, unless a vacuum has removed it. */
  readonly earlier: (name: string, number: number) => Promise<TableState | undefined>;
  readonly stateOf: (version: TableVersion) => Promise<TableState>;
}

export function tableState(version: TableVersion): TableState {
  const content = contentOf(version, version.digests);
  return { version, rows: version, shape: version, content, state: MODEL_STATE.read(version) };
}

export function storedTables(
  warehouse: Warehouse,
  engine: Engine,
  signal: AbortSignal | undefined,
): StoredTables {
  const stateOf = async (version: TableVersion) => {
    if (!lacksDigests(version, version.digests)) return tableState(version);
    const digests = await engine.session(
      (session) => digestFiles(session, version, version.digests),
      signal,
    );
    // Another writer's deletion vector has its file digested each time, with the same result.
    const differs = version.files.some(({ path }) => digests[path] !== version.digests[path]);
    return tableState(differs ? { ...version, digests, unsaved: true } : version);
  };
  const read = async (found: Promise<TableVersion | undefined>) => {
    const version = await found;
    return version && stateOf(version);
  };
  const published = new Map<string, Promise<TableState | undefined>>();
  const earlier = new Map<string, Promise<TableState | undefined>>();
  return {
    stateOf,
    earlier: (name, number) => {
      const table =
        earlier.get(`${name} ${number}`) ??
        warehouse
          .stored(name, number)
          .then((version) =>
            version?.files.every(({ path }) => version.digests[path])
              ? tableState(version)
              : undefined,
          );
      earlier.set(`${name} ${number}`, table);
      return table;
    },
    latest: (name) => read(warehouse.latest(name)),
    published: (name) => {
      const table = published.get(name) ?? read(warehouse.published(name));
      published.set(name, table);
      return table;
    },
  };
}

export function notBuilt(name: string, by: string): MwError {
  return new MwError('NOT_BUILT', `it needs ${name}, which has not been built`, {
    table: by,
    hint: `Select +${by} to build what it needs as well.`,
  });
}
