/** The tables that readers see. */
import {
  latestRelease,
  MwError,
  newestVersions,
  openTable,
  tableDir,
  type Snapshot,
} from '@mw/partitioned-store';

/** Which version of the warehouse to read. */
export interface ReadOptions {
  /** Read each table's newest commit, released or not. */
  readonly draft?: boolean;
}

/** One consistent list of tables. */
export interface Edition {
  readonly names: readonly string[];
  readonly open: (name: string) => Promise<Snapshot>;
}

/** The newest release, or with `draft` the newest commits. */
export async function openEdition(
  warehouse: string,
  { draft = false }: ReadOptions = {},
): Promise<Edition> {
  const versions = draft
    ? await newestVersions(warehouse)
    : ((await latestRelease(warehouse))?.tables ?? {});
  return {
    names: Object.keys(versions),
    open: async (name) => {
      const version = versions[name];
      if (version !== undefined) return openTable(tableDir(warehouse, name), { version });
      const committed = name in (await newestVersions(warehouse));
      throw new MwError('NOT_BUILT', `${name} has not been ${committed ? 'released' : 'built'}`, {
        hint: committed
          ? 'A build failed or was stopped. Build again, or read it with --draft.'
          : 'Run mw build.',
      });
    },
  };
}
