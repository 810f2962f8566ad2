/** A project's folders and settings. Each call reads them again. */
import { join } from 'node:path';
import type { SourceDeclaration, SourceOptions } from '@mw/etl';
import type { JobCluster } from '@mw/mapreduce';
import type { Cluster } from '@mw/partitioned-store';
import { removeAbandonedWorkFolders } from '@mw/partitioned-store/internal';
import type { Yaml } from '@mw/sql-warehouse/internal';
import { readConfig, type Config } from './config.js';

export interface Workspace {
  readonly root: string;
  readonly warehouse: string;
  readonly config: Config;
  /** Set when the build runs on a cluster. */
  readonly cluster?: Cluster & JobCluster;
  readonly lineOf: Yaml<Config>['lineOf'];
  readonly engine: {
    readonly timezone: string;
    readonly memory?: string;
    readonly scratch: string;
  };
}

export function readWorkspace(root: string, warehouse: string): Workspace {
  const { value: config, lineOf } = readConfig(root);
  // Spill files go in the warehouse, because the system's temporary folder is often kept in memory.
  const engine = {
    timezone: config.timezone,
    memory: config.memory,
    scratch: join(warehouse, '_tmp'),
  };
  return { root, warehouse, config, lineOf, engine };
}

export function sourceOptions(
  { root, warehouse, engine }: Workspace,
  table: string,
  source: SourceDeclaration,
): SourceOptions {
  return { table, source, root, warehouse, ...engine };
}

/** Removes the work folders of builds that were killed. */
export function sweepScratch({ engine }: Workspace): Promise<void> {
  return removeAbandonedWorkFolders(engine.scratch);
}
