/** Writes that survive a power cut, and that readers see whole or not at all. */
import { randomUUID } from 'node:crypto';
import { link, mkdir, open, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { systemCode } from './errors.js';

/** Flushes files or folders to disk. Overlapping the calls lets the file system batch them. */
export async function sync(paths: Iterable<string>): Promise<void> {
  await pLimit(16).map(paths, async (path) => {
    const handle = await open(path, 'r');
    try {
      await handle.sync();
    } finally {
      await handle.close();
    }
  });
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
  const draft = join(folder, `.${randomUUID()}.tmp`);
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
    throw error;
  } finally {
    await rm(draft, { force: true });
  }
  await sync([folder]);
  return true;
}

/** The name of entry `number` in a numbered series, such as a table's log. */
export function numberedName(number: number): string {
  return `${String(number).padStart(20, '0')}.json`;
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
