/** A branch reads each source as it is published, unless it is new or declared differently. */
import { Warehouse, type Branch, type TableVersion } from '@mw/partitioned-store/internal';
import type { LoadOutcome, SourceLoader } from '../options.js';
import type { StoredTables, TableState } from '../plan/tables.js';
import { NO_WORK } from '../result.js';

/**
 * How a branch gets a source's tables. With `load`, it goes on from its own versions. With `restart`,
 * it loads on top of the published ones, which may have rows whose files have gone.
 */
type SourceUse = 'share' | 'load' | 'restart';

async function useOfSource(branch: Branch, loader: SourceLoader): Promise<SourceUse> {
  const [name = ''] = loader.tables;
  const isAsDeclared = (table: TableVersion) => loader.isAsDeclared?.(table) ?? true;
  const published = await branch.followed(name);
  if (published && isAsDeclared(published)) return 'share';
  const own = await branch.own(name);
  return own && own.origin === published?.number && isAsDeclared(own) ? 'load' : 'restart';
}

/** The outcome for a source that a branch shares with the release. */
function sharedTables(
  branch: Branch,
  stored: StoredTables,
  { tables }: SourceLoader,
): Promise<LoadOutcome<TableState | undefined>[]> {
  return Promise.all(
    tables.map(async (name) => {
      const version = await branch.followed(name);
      return { name, table: version && (await stored.stateOf(version)), ...NO_WORK };
    }),
  );
}

/**
 * Readies a branch for a source's load.
 * @returns The outcome, if there is nothing to load.
 */
export async function prepareSource(
  branch: Branch,
  stored: StoredTables,
  loader: SourceLoader,
): Promise<LoadOutcome<TableState | undefined>[] | undefined> {
  const use = await useOfSource(branch, loader);
  if (use !== 'load') for (const name of loader.tables) await branch.follow(name);
  if (use === 'share') return sharedTables(branch, stored, loader);
  // A table that is written elsewhere, and that no release has yet, is read from its Delta log.
  for (const name of loader.load ? [] : loader.tables) {
    const version = await (await Warehouse.open(branch.storage)).latest(name);
    if (version) await branch.save(name, await branch.own(name), version);
  }
  return undefined;
}

/**
 * Like {@link prepareSource}, for a plan.
 * @returns The outcome, or else the branch to preview the load on.
 */
export async function previewOn(
  branch: Branch,
  stored: StoredTables,
  loader: SourceLoader,
): Promise<LoadOutcome<TableState | undefined>[] | Warehouse> {
  const use = await useOfSource(branch, loader);
  if (use === 'share') return sharedTables(branch, stored, loader);
  return use === 'load' ? branch : branch.withoutOwnVersions();
}
