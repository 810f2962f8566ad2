/** A source, its table and the engine to work on them. */
import { resolve } from 'node:path';
import { findTable, MwError, tableDir, type Snapshot } from '@mw/partitioned-store';
import { Engine, type EngineOptions, type Session } from '@mw/partitioned-store/duckdb';
import type { FileRef } from './bytes.js';
import { readSourceState, rejectsTableName, type SourceState } from './ledger.js';
import { readingOf } from './redeclare.js';
import { resolveSource, type Source, type SourceDeclaration } from './source.js';
import { openDeltaInputs, type DeltaInput } from './typed/delta.js';

/** Names a source and says where its files and its table are. */
export interface SourceOptions extends Omit<EngineOptions, 'confineTo'> {
  /** The table, as `layer.name`. */
  readonly table: string;
  readonly source: SourceDeclaration;
  /** The folder of tables. */
  readonly warehouse: string;
  /** What `files` and `_file` are relative to. The default is the working folder. */
  readonly root?: string;
  readonly signal?: AbortSignal;
}

export interface Target {
  readonly source: Source;
  readonly root: string;
  readonly warehouse: string;
  readonly timezone: string;
  readonly signal: AbortSignal | undefined;
  readonly dir: string;
  readonly rejectsDir: string;
  readonly table: Snapshot | undefined;
  readonly state: SourceState;
  /** The Delta tables among its `files`. */
  readonly tables: readonly DeltaInput[];
  /** Differs from the ledger's when every file must be read again. */
  readonly reading: string;
  /** Set in place of the source's `files`, for records from a program. */
  readonly given?: readonly FileRef[];
  /** Paths that changed under an earlier attempt to read them. */
  readonly restless: Set<string>;
  /** Opens DuckDB on first use: a load with nothing to do needs none. */
  readonly open: () => Promise<{ session: Session; scratch: string }>;
}

export async function withTarget<T>(
  options: SourceOptions,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { warehouse, signal, timezone = 'UTC' } = options;
  const dir = tableDir(warehouse, options.table);
  const table = await findTable(dir);
  const state = readSourceState(table);
  if (table && table.files.length > 0 && !state.ledger && Object.keys(state.digests).length === 0) {
    throw new MwError('NOT_OURS', 'a table that mw did not make is in the way', { file: dir });
  }

  const [source, root] = [resolveSource(options.source), resolve(options.root ?? '.')];
  const tables = await openDeltaInputs(root, source);
  const reading = readingOf(
    source,
    timezone,
    tables.map((input) => input.table),
  );

  let engine: Engine | undefined;
  let session: Session | undefined;
  try {
    return await work({
      ...{ source, root, tables, reading },
      rejectsDir: tableDir(warehouse, rejectsTableName(options.table)),
      ...{ warehouse, timezone, signal, dir, table, state },
      restless: new Set(),
      open: async () => {
        engine ??= await Engine.open(options);
        session ??= await engine.connect(signal);
        return { session, scratch: engine.scratch };
      },
    });
  } finally {
    await session?.close();
    await engine?.close();
  }
}
