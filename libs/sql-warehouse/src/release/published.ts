/** The tables that readers see. */
import { MwError, type Storage } from '@mw/partitioned-store';
import {
  checkFile,
  didYouMean,
  openToRead,
  type TableVersion,
} from '@mw/partitioned-store/internal';
import { holdCause } from './holds.js';

/** Which version of the warehouse to read. */
export interface ReadOptions {
  /** Read each table's pending version, where it has one. */
  readonly draft?: boolean;
  /** Read this branch, and not the newest release. */
  readonly branch?: string;
}

/** One consistent list of tables. */
export interface ReleaseView {
  readonly names: readonly string[];
  /** `version` is the Delta version that shows it. A pending version has none. */
  readonly open: (name: string) => Promise<TableVersion & { readonly version: number | undefined }>;
  /** Why a table is held back, if it is. */
  readonly whyHeld: (name: string) => string | undefined;
}

/** The newest release, or the one that readers saw `at` a time, or with `draft` the newest versions. */
export async function openReleaseView(
  place: string | Storage,
  { draft = false, at, branch }: ReadOptions & { readonly at?: Date } = {},
): Promise<ReleaseView> {
  if (draft && at)
    throw new MwError('BAD_OPTION', 'a draft has no past: give at or draft, not both');
  const warehouse = await openToRead(place, branch);
  const release = at ? await warehouse.releaseAt(at) : warehouse.release;
  const commits = release ? await warehouse.commitsOf(release) : {};
  const names = draft ? await warehouse.tableNames() : Object.keys(release?.tables ?? {});
  return {
    names,
    open: async (name) => {
      const isKnown = names.includes(name);
      const table =
        isKnown && (await (draft ? warehouse.latest(name) : warehouse.published(name, release)));
      if (table) {
        if (at) for (const file of table.files) checkFile(table.dir, file);
        const isPublished = !draft || (table.number === release?.tables[name] && !table.unsaved);
        return { ...table, version: isPublished ? commits[name]?.delta : undefined };
      }
      if (at) throw new MwError('NOT_BUILT', `${name} was not published at ${at.toISOString()}`);
      const isPending = (await warehouse.tableNames()).includes(name);
      throw new MwError('NOT_BUILT', `${name} has not been ${isPending ? 'released' : 'built'}`, {
        hint: isPending
          ? 'A build failed or was stopped. Build again, or read it with --draft.'
          : (didYouMean(name, names) ?? 'Run mw build.'),
      });
    },
    whyHeld: (name) => {
      const blamed = release?.held[name];
      return release && blamed !== undefined ? holdCause(release.failures, blamed) : undefined;
    },
  };
}
