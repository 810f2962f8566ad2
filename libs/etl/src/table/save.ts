/** Saves a source's next version, and keeps its rejects table in step. */
import { discard, type DataFile } from '@mw/partitioned-store';
import { digestFiles } from '@mw/partitioned-store/duckdb/internal';
import { stateKey } from '@mw/partitioned-store/internal';
import type { PendingVersion, TableVersion } from '@mw/partitioned-store/internal';
import { allowsRejects } from '../source/declaration.js';
import { LEDGER, rejectsTableName, type Ledger } from './ledger.js';
import { REJECTS_SHAPE } from './rejects.js';
import type { Target } from './target.js';

/** The data files that we last gave a rejects table. Another writer may have merged them since. */
const REJECT_FILES = stateKey<readonly string[]>('rejects');

/** A source's tables as they are saved. */
export interface SavedSource {
  readonly table: TableVersion;
  /** The rejects table. It exists once the source allows rejects. */
  readonly rejects?: { readonly table: TableVersion; readonly changed: boolean };
}

/** The files of its rejects table that a ledger names, or undefined if the table has just those. */
export function rejectFilesToSave({ rejects, source }: Target, ledger: Ledger | undefined) {
  const files = (ledger?.entries ?? []).flatMap((entry) => entry.rejects ?? []);
  if (!rejects) return allowsRejects(source) || files.length > 0 ? files : undefined;
  const given = new Set(REJECT_FILES.read(rejects) ?? Object.keys(rejects.digests));
  const settled = given.size === files.length && files.every(({ path }) => given.has(path));
  return settled ? undefined : files;
}

/**
 * The rejects are saved first, so that no saved ledger names a file that no version has. They follow
 * the ledger in every load, even one with nothing to do, so a crash in between is put right.
 * @param next Absent if the source's own table stays as it is.
 */
export async function saveSource(
  target: Target,
  ledger: Ledger,
  next: PendingVersion | undefined,
): Promise<SavedSource> {
  const { warehouse, name, table: base } = target;
  const direct = target.direct && (base?.direct ?? true);
  const files = rejectFilesToSave(target, ledger);
  let { rejects } = target;
  try {
    if (files) rejects = await saveRejects(target, files, direct);
  } catch (error) {
    if (next) await discard({ dir: next.dir, files: next.added });
    throw error;
  }
  const content = next ?? base;
  if (!content) throw new TypeError('a first load always makes a version');
  // A build keeps the results of a source's checks beside the ledger.
  const kept = LEDGER.read(base) && base?.state;
  const table = await warehouse.save(
    name,
    base,
    { ...content, state: { ...kept, ...LEDGER.write(ledger) } },
    { direct },
  );
  return { table, rejects: rejects && { table: rejects, changed: files !== undefined } };
}

async function saveRejects(target: Target, files: readonly DataFile[], direct: boolean) {
  const { warehouse, name, rejects, rejectsDir: dir } = target;
  const { session } = await target.open();
  const held = new Set(rejects?.files.map(({ path }) => path));
  const lacking = files.filter(({ path }) => !held.has(path)).map(({ path }) => path);
  const storage = warehouse.storageOf(rejectsTableName(name));
  // These are not `added`: a source's saved ledger may name them, so they must never be discarded.
  await storage.download(lacking);
  await storage.upload(lacking);
  const next = {
    ...REJECTS_SHAPE,
    files,
    digests: await digestFiles(session, { dir, ...REJECTS_SHAPE, files }, rejects?.digests),
    state: REJECT_FILES.write(files.map(({ path }) => path)),
    owner: name,
  };
  return warehouse.save(rejectsTableName(name), rejects, next, { direct });
}
