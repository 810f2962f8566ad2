/**
 * A version's file has the statistics of its data files, which are some of their values. So that
 * those go with the rows, a vacuum stores what it keeps in a way that needs no such file.
 */
import type { Storage } from '../storage/storage.js';
import { replacePublished } from './compact.js';
import { BY_VACUUM } from './release-record.js';
import type { ChainLink, TableVersion, VersionRecord } from './table-version.js';
import { rewriteVersion } from './version-files.js';
import { retryOnConflict, Warehouse } from './warehouse.js';

/** The data files that the text of a version names, in its build state too. */
export const pathsIn = (json: string): string[] =>
  Array.from(json.matchAll(/"path":("(?:[^"\\]|\\.)*")/g), ([, path = '']) => path).map(
    (path) => JSON.parse(path) as string,
  );

/** Whether one of `earlier` names a data file that none of `kept` has. */
function namesRemovedData(earlier: readonly ChainLink[], kept: readonly ChainLink[]): boolean {
  if (earlier.length === 0) return false;
  const paths = (record: VersionRecord) => pathsIn(JSON.stringify(record));
  const unfound = new Set(earlier.flatMap(({ record }) => paths(record)));
  for (const { record } of kept) {
    for (const path of paths(record)) unfound.delete(path);
    if (unfound.size === 0) break;
  }
  return unfound.size > 0;
}

/** Whether a version is stored as a patch to files that name data which it no longer has. */
export function restsOnRemovedData({ chain, unsaved }: TableVersion): boolean {
  return !unsaved && namesRemovedData(chain.slice(0, -1), chain.slice(-1));
}

/**
 * Follows each newest version that rests on removed data with a whole copy. It is not rewritten in
 * place, since a build may be about to save a patch to one of its files.
 */
export function storeWhole(place: string | Storage): Promise<void> {
  return retryOnConflict(async () => {
    const warehouse = await Warehouse.openToWrite(place);
    const replaced: [TableVersion, TableVersion][] = [];
    try {
      for (const name of await warehouse.tableNames()) {
        const latest = await warehouse.latest(name);
        if (!latest || !restsOnRemovedData(latest)) continue;
        replaced.push([latest, await warehouse.save(name, latest, latest, { whole: true })]);
      }
    } finally {
      await replacePublished(warehouse, replaced, { record: BY_VACUUM });
    }
  });
}

/**
 * Rewrites kept versions that are patches to expired ones with removed data.
 * @param kept Oldest first. The files of the last, which is the newest, are left as they are.
 * @returns The numbers of the versions whose files are needed afterwards.
 */
export async function detachVersions(
  table: Storage,
  kept: readonly TableVersion[],
  how: { readonly apply: boolean; readonly published: number | undefined },
): Promise<Set<number>> {
  const links = new Map(kept.flatMap(({ chain }) => chain).map((link) => [link.number, link]));
  const fixed = new Set(kept.at(-1)?.chain.map(({ number }) => number));
  const needed = new Set([...fixed, ...kept.map(({ number }) => number)]);
  const expired = [...links.values()].filter(({ number }) => !needed.has(number));
  const staying = [...links.values()].filter(({ number }) => needed.has(number));
  if (!namesRemovedData(expired, staying)) return new Set(links.keys());

  let before: readonly ChainLink[] = [];
  for (const version of how.apply ? kept : []) {
    const { number, chain } = version;
    // Whole, the published version is safe from another vacuum that keeps less than this one.
    before = chain.every((link) => needed.has(link.number))
      ? chain
      : await rewriteVersion(table, version, number === how.published ? [] : before);
  }
  return needed;
}
