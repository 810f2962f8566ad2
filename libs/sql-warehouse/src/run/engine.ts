/** DuckDB, set up for one warehouse. */
import { withEngine, type Engine } from '@mw/partitioned-store/duckdb';
import { makeWorkFolder, removeTemporary, storageOf } from '@mw/partitioned-store/internal';
import type { WarehouseOptions } from '../options.js';

/** Runs `work` on an engine that can read the warehouse and no other file. */
export async function withConfinedEngine<T>(
  options: WarehouseOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const { timezone, memory, threads, scratch, warehouse } = options;
  return withEngine(
    { timezone, memory, threads, scratch, confineTo: [storageOf(warehouse).folder] },
    work,
  );
}

/**
 * Like {@link withConfinedEngine}, for work that only reads the warehouse but may write much to
 * `scratch`. If that is in a read-only warehouse, the system's temporary folder takes its place.
 */
export async function withRecomputingEngine<T>(
  options: WarehouseOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const { scratch } = options;
  const writable = await makeWorkFolder(scratch).then(
    (folder) => removeTemporary(folder).then(() => true),
    () => false,
  );
  return withConfinedEngine({ ...options, scratch: writable ? scratch : undefined }, work);
}
