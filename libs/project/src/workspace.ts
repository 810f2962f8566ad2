/** A project's folders and settings. Each call reads them again. */
import { join } from 'node:path';
import type { SourceDeclaration, SourceOptions } from '@mw/etl';
import type { JobCluster } from '@mw/mapreduce';
import type { Cluster } from '@mw/partitioned-store';
import { removeAbandonedWorkFolders } from '@mw/partitioned-store/internal';
import type { Variables } from '@mw/sql-warehouse';
import { hideSecrets, overrideVariables } from '@mw/sql-warehouse/internal';
import { readConfig, secretsAt, type Config, type ConfigFile } from './config.js';

export interface Workspace extends Pick<ConfigFile, 'lineOf' | 'expanded'> {
  readonly root: string;
  readonly warehouse: string;
  readonly config: Config;
  /** Set when the build runs on a cluster. */
  readonly cluster?: Cluster & JobCluster;
  readonly engine: {
    readonly timezone: string;
    readonly memory?: string;
    readonly scratch: string;
  };
}

export function readWorkspace(root: string, warehouse: string, vars?: Variables): Workspace {
  const { value, lineOf, expanded } = readConfig(root);
  const config = { ...value, vars: overrideVariables(value.vars, vars) };
  // Spill files go in the warehouse, because the system's temporary folder is often kept in memory.
  const engine = {
    timezone: config.timezone,
    memory: config.memory,
    scratch: join(warehouse, '_tmp'),
  };
  return { root, warehouse, config, lineOf, expanded, engine };
}

export function sourceOptions(
  { root, warehouse, engine, expanded }: Workspace,
  table: string,
  source: SourceDeclaration,
): SourceOptions {
  const conceal = (text: string) => hideSecrets(text, secretsAt(expanded, 'sources', table));
  return { table, source, root, warehouse, conceal, ...engine };
}

/** Removes the work folders of builds that were killed. */
export function sweepScratch({ engine }: Workspace): Promise<void> {
  return removeAbandonedWorkFolders(engine.scratch);
}
