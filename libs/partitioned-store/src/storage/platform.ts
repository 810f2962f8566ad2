/** File operations that need more care on Windows than on Linux and macOS. */
import { rename, rm, rmdir } from 'node:fs/promises';
import { win32 } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MwError, systemCode } from '../errors.js';

export const onWindows = (): boolean => process.platform === 'win32';

/** What Windows answers while another program has a file open. A folder is then "not empty". */
const IN_USE = ['EPERM', 'EACCES', 'EBUSY', 'ENOTEMPTY'];
const RETRY_DELAYS_MS = [10, 20, 40, 80, 160, 320, 640, 1280, 2560];

const isInUse = (error: unknown) => onWindows() && IN_USE.includes(systemCode(error) ?? '');

/**
 * Runs a file operation. On Windows, virus scanners and indexers open each new file for a moment,
 * and it can't be renamed or removed meanwhile. So there, a refusal is retried for five seconds.
 */
export async function retryWhileInUse<T>(operation: () => Promise<T>): Promise<T> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await operation();
    } catch (error) {
      if (!isInUse(error)) throw error;
      await sleep(delay);
    }
  }
  return operation();
}

async function change(file: string, operation: () => Promise<void>): Promise<void> {
  try {
    await retryWhileInUse(operation);
  } catch (cause) {
    if (!isInUse(cause)) throw cause;
    throw new MwError('IO', `Windows refused to change this: ${(cause as Error).message}`, {
      file,
      hint: 'Close any program that has it open, check that it is not read-only, and try again.',
      cause,
    });
  }
}

/** Renames a file or folder. A file at `to` is replaced. */
export function movePath(from: string, to: string): Promise<void> {
  return change(to, () => rename(from, to));
}

/** Removes a file, or a folder with all that it holds. It need not exist. */
export function removePath(path: string): Promise<void> {
  return change(path, () => rm(path, { recursive: true, force: true }));
}

/** Removes a temporary file or folder if it can. A failure here must not hide the work's own outcome. */
export function removeTemporary(path: string): Promise<void> {
  return removePath(path).catch(() => undefined);
}

/** Removes a folder if it is empty and nothing has it open, and says whether it did. */
export function removeIfEmpty(folder: string): Promise<boolean> {
  return rmdir(folder).then(
    () => true,
    () => false,
  );
}

/**
 * A glob and the folder that it starts from, as a glob library needs them. Those libraries take a
 * backslash for an escape and can't leave the drive of `cwd`, so on Windows the folders before the
 * first wildcard become part of `cwd`.
 */
export function portableGlob(pattern: string, cwd: string): { pattern: string; cwd: string } {
  if (!onWindows()) return { pattern, cwd };
  const slashed = pattern.replaceAll('\\', '/');
  const wildcard = slashed.search(/[*?[{]|[!+@]\(|$/);
  const start = slashed.lastIndexOf('/', wildcard) + 1;
  return { pattern: slashed.slice(start), cwd: win32.resolve(cwd, slashed.slice(0, start)) };
}

/** Whether this system keeps a name for a device, so that no folder can have it. */
export function isDeviceName(name: string): boolean {
  return onWindows() && /^(con|prn|aux|nul|com[1-9]|lpt[1-9])$/i.test(name);
}
