/** Compares each code model with its `twin`: a SQL query that must give the same rows. */
import { join } from 'node:path';
import { MwError, type FileSet } from '@mw/partitioned-store';
import { stage, type Engine } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { countRows, withLocation } from '@mw/partitioned-store/internal';
import { bindModel } from '../model/bind.js';
import { readGraph, selectTables } from '../model/graph.js';
import { defineMacros } from '../model/macros/define.js';
import { withVariableCalls } from '../model/macros/variables.js';
import type { Model } from '../model/model.js';
import { readStatement } from '../model/statement.js';
import type { Selection, WarehouseOptions } from '../options.js';
import { readClock } from '../plan/clock.js';
import { openReleaseView, type ReleaseView, type ReadOptions } from '../release/published.js';
import { compute } from '../run/compute.js';
import { withRecomputingEngine } from '../run/engine.js';
import { columnNamed } from './check.js';
import { compareRows } from './difference.js';
import type { Verified } from './verify.js';

/** How a model compares with its twin. `missing` rows are those that only the twin gives. */
export interface Compared extends Verified {
  readonly rows?: number;
  /** How long the job and its twin each took to read the input and write Parquet. */
  readonly ms?: { readonly program: number; readonly twin: number };
}

/** The outcome of {@link compareTwins}. */
export interface Comparison {
  readonly ok: boolean;
  readonly tables: readonly Compared[];
}

/**
 * Runs each model and its twin on the published inputs, and stores nothing. A model with no twin is
 * `skipped`.
 */
export function compareTwins(
  options: WarehouseOptions & ReadOptions & Pick<Selection, 'select'>,
): Promise<Comparison> {
  const { warehouse, models = [], sources = [], signal } = options;
  const codeModels = new Set(models.flatMap((source) => ('load' in source ? source.name : [])));
  return withRecomputingEngine(options, async (engine) => {
    const view = await openReleaseView(warehouse, options);
    const graph = await engine.session(
      (session) => readGraph(session, models, sources, options),
      signal,
    );
    const selected = selectTables(graph, options.select);
    const clock = readClock(options).at;
    const tables: Compared[] = [];
    for (const node of graph.values()) {
      const { name } = node;
      if (!codeModels.has(name) || !selected.has(name) || node.kind === 'source') continue;
      try {
        if (node.kind === 'broken') throw node.error;
        tables.push(await compareOne(engine, node.model, view, clock, signal));
      } catch (cause) {
        signal?.throwIfAborted();
        const error = withLocation(cause, { file: node.kind === 'model' ? node.model.file : name });
        tables.push({ name, status: 'failed', reason: error.message, error });
      }
    }
    return { ok: tables.every(({ status }) => status === 'equal' || status === 'skipped'), tables };
  });
}

async function compareOne(
  engine: Engine,
  model: Model,
  view: ReleaseView,
  clock: number,
  signal?: AbortSignal,
): Promise<Compared> {
  const { name, file } = model;
  const twin = model.code?.twin;
  if (twin === undefined) return { name, status: 'skipped', reason: 'it has no twin' };
  const inputs = new Map<string, FileSet>();
  for (const input of model.statement.tables.keys()) inputs.set(input, await view.open(input));
  const binding = await engine.session(
    (session) => bindModel(session, model, inputs, clock),
    signal,
  );

  const began = performance.now();
  const { staged } = await compute(engine, {
    model,
    binding,
    scope: 'all',
    inputs,
    dir: join(engine.scratch, name),
    signal,
  });
  const programMs = performance.now() - began;

  return engine.session(async (session) => {
    const place = { file, line: model.lineOf(['twin']) };
    const sql = withVariableCalls(twin);
    const { tables, macros } = await readStatement(
      session,
      { sql, file: `${file}, its twin`, library: model.library },
      new Set(view.names),
    );
    await session.setClock(clock);
    const start = performance.now();
    for (const table of tables.keys()) await session.expose(table, await view.open(table));
    await defineMacros(session, macros);
    await session.define('view', 'twin', sql);
    // The twin's columns are not cast to the model's types, because rounding could hide a
    // difference.
    const given = {
      columns: (await session.describe('from twin')).map((column) => ({
        name: column.name,
        type: 'string' as const,
      })),
    };
    if (given.columns.length !== staged.columns.length) {
      throw new MwError(
        'BAD_TWIN',
        `the twin has ${given.columns.length} columns, and the model ${staged.columns.length}`,
        place,
      );
    }
    const list = staged.columns.map(
      (column) =>
        `${identifier(columnNamed(given, column.name, place))} as ${identifier(column.name)}`,
    );
    const expected = await stage(session, `select ${list.join(', ')} from twin`, {
      dir: join(engine.scratch, `${name}-twin`),
    });
    const about = {
      name,
      rows: countRows(staged.files),
      ms: { program: programMs, twin: performance.now() - start },
    };
    const difference = await compareRows(session, expected, staged);
    return difference.partitions.length > 0
      ? { ...about, status: 'different', ...difference }
      : { ...about, status: 'equal' };
  }, signal);
}
