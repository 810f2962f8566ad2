/** Makes Node's file system refuse what Windows or macOS refuses, until the running test ends. */
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import timers from 'node:timers/promises';
import { onTestFinished } from 'vitest';

/** An error as Node reports it for a failed system call. */
export function systemError(code: string, syscall: string, path: unknown): Error {
  return Object.assign(new Error(`${code}: ${syscall} '${String(path)}'`), { code, syscall });
}

/** Replaces a function of a built-in module, also for the modules that have imported it by name. */
export function replace<Module, Name extends keyof Module>(
  module: Module,
  name: Name,
  wrap: (real: Module[Name]) => unknown,
): void {
  const real = module[name];
  module[name] = wrap(real) as Module[Name];
  syncBuiltinESMExports();
  onTestFinished(() => {
    module[name] = real;
    syncBuiltinESMExports();
  });
}

/**
 * Windows with a virus scanner. Paths keep their slashes, and DuckDB's own file calls are untouched.
 * - Only a file that is open for writing can be flushed.
 * - The first try to rename, link or remove anything under `root` is refused.
 * - Every try is refused for a path in the returned set, as when a program keeps it open.
 * - `root` is the root of a drive, which can't be made, and `mkdir` returns a `\\?\` path.
 */
export function simulateWindows(root: string): Set<string> {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  // Waits between tries are cut short.
  replace(timers, 'setTimeout', (sleep) => () => sleep(1));

  const keptOpen = new Set<string>();
  const scanned = new Set<string>();
  const refuseIfOpen = (syscall: string, from: string, to = from) => {
    if (keptOpen.has(from) || keptOpen.has(to)) throw systemError('EPERM', syscall, from);
    if (!from.startsWith(`${root}/`) || !fs.existsSync(from) || scanned.has(syscall + from)) return;
    scanned.add(syscall + from);
    throw systemError('EBUSY', syscall, from);
  };
  for (const name of ['rename', 'link'] as const) {
    replace(fs.promises, name, (real) => async (from: string, to: string) => {
      refuseIfOpen(name, from, to);
      return real(from, to);
    });
  }
  replace(fs, 'renameSync', (real) => (from: string, to: string) => {
    refuseIfOpen('rename', from, to);
    real(from, to);
  });
  replace(fs.promises, 'rm', (real) => async (path: string, options?: fs.RmOptions) => {
    // With these options, Node itself tries again.
    if (keptOpen.has(path) || !(options?.recursive && options.maxRetries))
      refuseIfOpen('unlink', path);
    return real(path, options);
  });
  replace(fs.promises, 'open', (real) => async (path: string, flags = 'r') => {
    const handle = await real(path, flags);
    if (flags === 'r') handle.sync = () => Promise.reject(systemError('EPERM', 'fsync', path));
    return handle;
  });
  replace(
    fs.promises,
    'mkdir',
    (real) => async (path: string, options?: fs.MakeDirectoryOptions) => {
      if (resolve(path) === root) throw systemError('EPERM', 'mkdir', path);
      const first = await real(path, options);
      return first && `\\\\?\\${resolve(first)}`;
    },
  );
  return keptOpen;
}

const { existsSync: exists, readdirSync: list } = fs;

/** The stored spelling of a path, on a disk that ignores letter case and how accents are encoded. */
function stored(path: string): string {
  if (exists(path)) return path;
  const parent = stored(dirname(path));
  const fold = (name: string) => name.normalize().toLowerCase();
  const names = exists(parent) ? list(parent) : [];
  return join(parent, names.find((name) => fold(name) === fold(basename(path))) ?? basename(path));
}

/** The usual disk of macOS, for the calls that make a folder or look one up. */
export function simulateCaseInsensitiveDisk(): void {
  replace(
    fs.promises,
    'mkdir',
    (real) => (path: string, options?: fs.MakeDirectoryOptions) => real(stored(path), options),
  );
  replace(fs, 'existsSync', () => (path: string) => exists(stored(path)));
  replace(fs, 'readdirSync', () => (path: string, options?: never) => list(stored(path), options));
  replace(fs.promises, 'realpath', (real) => (path: string) => real(stored(path)));
}
