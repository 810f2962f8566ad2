/** The tables that readers see. */
import {
  checkFile,
  didYouMean,
  latestRelease,
  MwError,
  newestVersions,
  openReleased,
} from '@mw/partitioned-store';
import { openTable, releaseAt, tableDir, type Snapshot } from '@mw/partitioned-store';

/** Which version of the warehouse to read. */
export interface ReadOptions {
  /** Read each table's newest commit, released or not. */
  readonly draft?: boolean;
}

/** One consistent list of tables. */
export interface ReleaseView {
  readonly names: readonly string[];
  readonly open: (name: string) => Promise<Snapshot>;
}

/** The newest release, or the one that readers saw `at` a time, or with `draft` the newest commits. */
export async function openReleaseView(
  warehouse: string,
  { draft = false, at }: ReadOptions & { readonly at?: Date } = {},
): Promise<ReleaseView> {
  if (draft && at)
    throw new MwError('BAD_OPTION', 'a draft has no past: give at or draft, not both');
  const release = draft
    ? undefined
    : await (at ? releaseAt(warehouse, at) : latestRelease(warehouse));
  const versions = draft ? await newestVersions(warehouse) : (release?.tables ?? {});
  return {
    names: Object.keys(versions),
    open: async (name) => {
      const version = versions[name];
      const table = release
        ? await openReleased(warehouse, release, name)
        : version !== undefined && (await openTable(tableDir(warehouse, name), { version }));
      if (table && at) for (const file of table.files) checkFile(table.dir, file);
      if (table) return table;
      if (at) throw new MwError('NOT_BUILT', `${name} was not published at ${at.toISOString()}`);
      const committed = name in (await newestVersions(warehouse));
      const guess = didYouMean(name, Object.keys(versions));
      throw new MwError('NOT_BUILT', `${name} has not been ${committed ? 'released' : 'built'}`, {
        hint: committed
          ? 'A build failed or was stopped. Build again, or read it with --draft.'
          : (guess ?? 'Run mw build.'),
      });
    },
  };
}
