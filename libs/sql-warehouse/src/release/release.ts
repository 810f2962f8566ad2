/** What a build publishes. */
import {
  checkLogsReach,
  latestRelease,
  newestVersions,
  publishRelease,
  type Release,
} from '@mw/partitioned-store';
import { connectedTo, type Graph } from '../model/graph.js';
import type { TableResult } from '../result.js';

export interface Published {
  readonly release: Release;
  /** Tables whose newest commit is not published, because one connected to them has failed. */
  readonly withheld: readonly string[];
}

/** Where a build starts from. Read first, so that a release by another build shows as a conflict. */
export async function readBase(warehouse: string) {
  const [release, versions] = [await latestRelease(warehouse), await newestVersions(warehouse)];
  await checkLogsReach(warehouse, release, versions);
  return { release, versions };
}

/** Stored tables that no source or model makes any more. */
export function orphansOf(graph: Graph, versions: Readonly<Record<string, number>>): string[] {
  return Object.keys(versions).filter((name) => !graph.has(name));
}

/**
 * A failure is remembered until its table is built whole, so that a later build of only some
 * tables cannot publish what a failed reconciliation held back.
 */
export async function publish(
  warehouse: string,
  base: Release | undefined,
  graph: Graph,
  results: readonly TableResult[],
  versions: Readonly<Record<string, number>>,
): Promise<Published> {
  const failed = new Set(base?.failed.filter((name) => graph.has(name)));
  for (const { name, status, pending } of results) {
    if (status === 'failed') failed.add(name);
    else if (status !== 'skipped' && !pending) failed.delete(name);
  }
  const held = connectedTo(graph, failed);
  const tables = { ...base?.tables };
  const withheld = [];
  for (const name of graph.keys()) {
    const version = versions[name];
    if (version === undefined || version === tables[name]) continue;
    if (held.has(name)) withheld.push(name);
    else tables[name] = version;
  }
  return {
    release: await publishRelease(warehouse, base, { tables, failed: [...failed] }),
    withheld,
  };
}
