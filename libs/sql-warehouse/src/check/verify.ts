/**
 * Tests incremental builds: computes every model from scratch, and compares that with what is
 * stored.
 */
import { join } from 'node:path';
import type { FileSet, MwError } from '@mw/partitioned-store';
import type { Engine } from '@mw/partitioned-store/duckdb';
import { sameShape, withLocation, type TableVersion } from '@mw/partitioned-store/internal';
import { bindModel } from '../model/bind.js';
import { closure, readGraph, selectTables } from '../model/graph.js';
import type { Model } from '../model/model.js';
import type { Selection, WarehouseOptions } from '../options.js';
import { volatileUse, volatilityOf } from '../plan/clock.js';
import { MODEL_STATE } from '../plan/state.js';
import { openReleaseView, type ReadOptions } from '../release/published.js';
import { compute } from '../run/compute.js';
import { withRecomputingEngine } from '../run/engine.js';
import { compareRows, type RowDifference } from './difference.js';

/** How one stored model compares with its recomputation. */
export interface Verified extends Partial<RowDifference> {
  readonly name: string;
  /** A model that uses random values is `skipped`. */
  readonly status: 'equal' | 'different' | 'skipped' | 'failed';
  readonly reason?: string;
  readonly error?: MwError;
}

/** The outcome of {@link verify}. */
export interface Verification {
  readonly ok: boolean;
  readonly tables: readonly Verified[];
}

/**
 * Recomputes the models from the published source tables, over whole inputs and in a temporary
 * folder, and names the partitions and rows in which the published ones differ. A model that reads
 * the clock sees the instant that its build saw.
 */
export function verify(
  options: WarehouseOptions & ReadOptions & Pick<Selection, 'select'>,
): Promise<Verification> {
  const { warehouse, models = [], sources = [], signal } = options;
  return withRecomputingEngine(options, async (engine) => {
    const view = await openReleaseView(warehouse, options);
    const graph = await engine.session(
      (session) => readGraph(session, models, sources, options),
      signal,
    );
    const selected = selectTables(graph, options.select);
    const needed = closure(selected, (name) => graph.get(name)?.inputs ?? []);
    const clean = new Map<string, FileSet>();
    const tables: Verified[] = [];

    for (const node of graph.values()) {
      const { name } = node;
      if (!needed.has(name) || node.kind === 'source') continue;
      try {
        if (node.kind === 'broken') throw node.error;
        const inputs = new Map<string, FileSet>();
        for (const input of node.inputs)
          inputs.set(input, clean.get(input) ?? (await view.open(input)));
        const { verified, rows } = await verifyModel(
          engine,
          node.model,
          inputs,
          await view.open(name),
          signal,
        );
        if (rows) clean.set(name, rows);
        if (selected.has(name)) tables.push(verified);
      } catch (cause) {
        signal?.throwIfAborted();
        const error = withLocation(cause, { table: name });
        tables.push({ name, status: 'failed', reason: error.message, error });
      }
    }
    return { ok: tables.every(({ status }) => status === 'equal' || status === 'skipped'), tables };
  });
}

async function verifyModel(
  engine: Engine,
  model: Model,
  inputs: ReadonlyMap<string, FileSet>,
  stored: TableVersion,
  signal: AbortSignal | undefined,
): Promise<{ verified: Verified; rows?: FileSet }> {
  const { name } = model;
  const state = MODEL_STATE.read(stored);
  const clock = state?.clock?.at ?? Date.now();
  const binding = await engine.session(
    (session) => bindModel(session, model, inputs, clock),
    signal,
  );
  const volatile = volatileUse(binding.volatility ?? volatilityOf(state?.used), clock).volatile;
  if (volatile !== undefined)
    return { verified: { name, status: 'skipped', reason: `it uses ${volatile}` } };

  const dir = join(engine.scratch, name);
  const { staged: rows } = await compute(engine, {
    model,
    binding,
    scope: 'all',
    inputs,
    dir,
    signal,
  });
  if (!sameShape(rows, stored)) {
    const reason = 'its columns or its partition differ';
    return { rows, verified: { name, status: 'different', reason } };
  }
  // Compare rows and not digests, since a fault in the digests is one of the things to find.
  const difference = await engine.session((session) => compareRows(session, rows, stored), signal);
  const equal = difference.partitions.length === 0;
  return {
    rows,
    verified: equal ? { name, status: 'equal' } : { name, status: 'different', ...difference },
  };
}
