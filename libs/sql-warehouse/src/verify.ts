/** The proof of incremental builds: compute every model afresh, and compare. */
import { join } from 'node:path';
import {
  changedPartitions,
  contentOf,
  partitionKey,
  placed,
  sameShape,
} from '@mw/partitioned-store';
import type { FileSet, MwError } from '@mw/partitioned-store';
import { digestFiles, type Engine } from '@mw/partitioned-store/duckdb';
import { bindModel } from './bind.js';
import type { Selection } from './build.js';
import { compute } from './compute.js';
import { compareRows, type RowDifference } from './difference.js';
import { closure, readGraph, selectTables } from './graph.js';
import type { Model } from './model.js';
import { withConfinedEngine, type WarehouseOptions } from './options.js';
import { openEdition, type ReadOptions } from './published.js';

/** How one stored model compares with its recomputation. */
export interface Verified extends Partial<RowDifference> {
  readonly name: string;
  /** A model that reads the clock or draws at random is `skipped`. */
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
 * folder, and names the partitions and rows in which the published ones differ.
 */
export function verify(
  options: WarehouseOptions & ReadOptions & Pick<Selection, 'select'>,
): Promise<Verification> {
  const { warehouse, models = [], sources = [], signal } = options;
  return withConfinedEngine(options, async (engine) => {
    const edition = await openEdition(warehouse, options);
    const graph = await engine.session((session) => readGraph(session, models, sources), signal);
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
          inputs.set(input, clean.get(input) ?? (await edition.open(input)));
        const { verified, rows } = await verifyModel(
          engine,
          node.model,
          inputs,
          await edition.open(name),
          signal,
        );
        if (rows) clean.set(name, rows);
        if (selected.has(name)) tables.push(verified);
      } catch (cause) {
        signal?.throwIfAborted();
        const error = placed(cause, { table: name });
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
  stored: FileSet,
  signal: AbortSignal | undefined,
): Promise<{ verified: Verified; rows?: FileSet }> {
  const { name } = model;
  const binding = await engine.session((session) => bindModel(session, model, inputs), signal);
  if (binding.volatile !== undefined) {
    return { verified: { name, status: 'skipped', reason: `it uses ${binding.volatile}` } };
  }
  const dir = join(engine.scratch, name);
  const { staged: rows, digests } = await compute(engine, {
    model,
    binding,
    scope: 'all',
    inputs,
    dir,
    signal,
  });
  return engine.session(async (session) => {
    if (!sameShape(rows, stored)) {
      return {
        rows,
        verified: { name, status: 'different', reason: 'its columns or its partition differ' },
      };
    }
    // Digested again, not taken from the build state: the files themselves are in question.
    const actual = contentOf(stored, await digestFiles(session, stored));
    const suspect = new Set(changedPartitions(contentOf(rows, digests), actual));
    const part = (table: FileSet) => ({
      ...table,
      files: table.files.filter((file) => suspect.has(partitionKey(table, file))),
    });
    const difference =
      suspect.size > 0 ? await compareRows(session, part(rows), part(stored)) : undefined;
    return {
      rows,
      verified: difference?.partitions.length
        ? { name, status: 'different', ...difference }
        : { name, status: 'equal' },
    };
  }, signal);
}
