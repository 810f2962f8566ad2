/** Writes that survive a power cut, and that readers see whole or not at all. */
import { link, mkdir, open, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { MwError, systemCode } from './errors.js';
import { uniqueName } from './writer.js';

/** The system's error for a failed write, such as on a full disk, does not say which file. */
export function writeFailure(file: string, cause: unknown): MwError {
  return new MwError('IO', `cannot write this file: ${(cause as Error).message}`, { file, cause });
}

/** A name for a file that takes its real one when it is whole. */
export function draftPath(folder: string): string {
  return join(folder, `.${uniqueName()}.tmp`);
}

async function flush(path: string): Promise<void> {
  const handle = await open(path, 'r');
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Flushes files or folders to disk. Overlapping the calls lets the file system batch them. */
export async function sync(paths: Iterable<string>): Promise<void> {
  await pLimit(16).map(paths, (path) =>
    flush(path).catch((cause: unknown) => Promise.reject(writeFailure(path, cause))),
  );
}

/** Makes a folder and its parents, and flushes the entry of each new one. */
export async function makeFolder(folder: string): Promise<void> {
  const firstMade = await mkdir(folder, { recursive: true });
  if (firstMade === undefined) return;
  const parents = [];
  for (let made = folder; made.length >= firstMade.length; made = dirname(made)) {
    parents.push(dirname(made));
  }
  await sync(parents);
}

/**
 * Creates a file with its whole content in one step, or returns false if the name is taken.
 * A hard link fails where a rename would overwrite, so of racing writers exactly one wins.
 */
export async function createOnce(path: string, content: string): Promise<boolean> {
  const folder = dirname(path);
  await makeFolder(folder);
  const draft = draftPath(folder);
  try {
    const handle = await open(draft, 'wx');
    try {
      await handle.writeFile(content);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await link(draft, path);
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false;
    throw writeFailure(path, error);
  } finally {
    await rm(draft, { force: true });
  }
  // The file exists by now, so a failure here is no `MwError`, which would say that nothing changed.
  await flush(folder);
  return true;
}

/** The name of entry `number` in a numbered series, such as a table's log. */
export function numberedName(number: number, ending = 'json'): string {
  return `${String(number).padStart(20, '0')}.${ending}`;
}

/** The highest number in a folder of numbered entries, if it has any. */
export async function newestNumber(folder: string): Promise<number | undefined> {
  const entries = (await listFolder(folder)).filter((name) => /^\d{20}\.json$/.test(name));
  const newest = entries.sort().at(-1);
  return newest === undefined ? undefined : parseInt(newest, 10);
}

/** The names in a folder. A folder that does not exist has none. */
export async function listFolder(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return [];
    throw error;
  }
}
