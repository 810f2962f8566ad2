/** A release names one version of each table, so that readers see many tables change at once. */
import { join } from 'node:path';
import { createOnce, newestNumber, numberedName } from '../storage/durable.js';
import { MwError } from '../errors.js';
import { millisecondsOf } from '../log/history.js';
import { FORMAT, readStored } from '../log/state.js';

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

export const RELEASE_FOLDER = '_releases';

const releaseFolder = (warehouse: string) => join(warehouse, RELEASE_FOLDER);

/** The newest release, if there has been one. */
export async function latestRelease(warehouse: string): Promise<Release | undefined> {
  const number = await newestNumber(releaseFolder(warehouse));
  return number === undefined ? undefined : readRelease(warehouse, number);
}

function readRelease(warehouse: string, number: number): Release {
  const file = join(releaseFolder(warehouse), numberedName(number));
  const { tables, failed, publishedAt } = readStored(file) as Release;
  return { number, publishedAt, tables, failed };
}

/** Every release that readers have seen since the time `ms`, newest first. */
export async function releasesSince(warehouse: string, ms: number): Promise<Release[]> {
  const releases = [];
  for (let number = (await newestNumber(releaseFolder(warehouse))) ?? 0; number > 0; number--) {
    const release = readRelease(warehouse, number);
    releases.push(release);
    if (Date.parse(release.publishedAt) <= ms) break;
  }
  return releases;
}

/** The release that readers saw at a time, given as a Date or as ISO 8601 text with a zone. */
export async function releaseAt(warehouse: string, time: Date | string): Promise<Release> {
  const ms = millisecondsOf(time);
  const release = (await releasesSince(warehouse, ms)).at(-1);
  if (release && Date.parse(release.publishedAt) <= ms) return release;
  throw new MwError('NO_VERSION', `nothing was published by ${new Date(ms).toISOString()}`, {
    hint: release && `The first release was at ${release.publishedAt}.`,
  });
}

/** Publishes what `amend` makes of the newest release, again if another writer gets in between. */
export async function amendRelease(
  warehouse: string,
  amend: (release: Required<ReleaseContent>) => ReleaseContent,
): Promise<Release> {
  for (;;) {
    const base = await latestRelease(warehouse);
    try {
      return await publishRelease(warehouse, base, amend(base ?? { tables: {}, failed: [] }));
    } catch (error) {
      if (!(error instanceof MwError) || error.code !== 'CONFLICT') throw error;
    }
  }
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
