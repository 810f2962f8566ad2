/** A release names one version of each table, so that readers see many tables change at once. */
import { join } from 'node:path';
import { createOnce, newestNumber, numberedName } from './durable.js';
import { MwError } from './errors.js';
import { FORMAT, readStored } from './state.js';

/** What a release says. */
export interface ReleaseContent {
  /** The published version of each table. */
  readonly tables: Readonly<Record<string, number>>;
  /** Tables whose last build failed. What is connected to them waits until they pass. */
  readonly failed?: readonly string[];
}

/** A published release. */
export interface Release extends Required<ReleaseContent> {
  /** Counts from 1. */
  readonly number: number;
  /** ISO 8601. */
  readonly publishedAt: string;
}

const releaseFolder = (warehouse: string) => join(warehouse, '_releases');

/** The newest release, if there has been one. */
export async function latestRelease(warehouse: string): Promise<Release | undefined> {
  const folder = releaseFolder(warehouse);
  const number = await newestNumber(folder);
  if (number === undefined) return undefined;
  const { tables, failed, publishedAt } = readStored(join(folder, numberedName(number))) as Release;
  return { number, publishedAt, tables, failed };
}

/**
 * Publishes the release that follows `base`, in one atomic step. Content equal to `base` writes
 * nothing. If another writer has released something else since, it fails with `CONFLICT`.
 */
export async function publishRelease(
  warehouse: string,
  base: Release | undefined,
  content: ReleaseContent,
): Promise<Release> {
  if (base && sameContent(base, content)) return base;
  const number = (base?.number ?? 0) + 1;
  const { tables, failed = [] } = content;
  const release = { publishedAt: new Date().toISOString(), tables, failed };
  const text = `${JSON.stringify({ format: FORMAT, ...release }, null, 2)}\n`;
  if (await createOnce(join(releaseFolder(warehouse), numberedName(number)), text)) {
    return { number, ...release };
  }
  const winner = await latestRelease(warehouse);
  if (winner && sameContent(winner, content)) return winner;
  throw new MwError('CONFLICT', `another build published release ${number} first`, {
    file: warehouse,
    hint: 'Nothing was lost. Build again to publish this work.',
  });
}

function sameContent(a: ReleaseContent, b: ReleaseContent): boolean {
  const text = ({ tables, failed = [] }: ReleaseContent) =>
    JSON.stringify([Object.entries(tables).sort(), failed.toSorted()]);
  return text(a) === text(b);
}
