/** What a run of a job used apart from its rows, and whether that has changed since. */
import { createHash, scryptSync } from 'node:crypto';
import { closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { systemCode } from '@mw/partitioned-store/internal';

/** What a run used apart from its rows and parameters. It is plain JSON. */
export interface JobUse {
  /** A call that can give another result each time, even at the same clock. */
  readonly volatile?: string;
  /** The name of a call that read the current time. */
  readonly clock?: string;
  /** A digest of each thing that was read, under names such as `file:rates.csv` and `env:REGION`. */
  readonly reads?: Readonly<Record<string, string>>;
}

/** `stat` is a file's size and time. */
export type ReadKind = 'file' | 'stat' | 'env' | 'process';

/** Stored in place of a digest when two tasks read different values. It never matches a digest. */
const NO_STABLE_VALUE = 'changed during the run';

export function mergeUse(a: JobUse, b: JobUse): JobUse {
  const reads = { ...a.reads };
  for (const [name, digest] of Object.entries(b.reads ?? {}))
    reads[name] = (reads[name] ?? digest) === digest ? digest : NO_STABLE_VALUE;
  return {
    volatile: a.volatile ?? b.volatile,
    clock: a.clock ?? b.clock,
    reads: Object.keys(reads).length > 0 ? reads : undefined,
  };
}

/** A path relative to `root`, with forward slashes. It stays the same when the project is moved. */
export function storedPath(root: string, path: string): string {
  const fromRoot = relative(root, path);
  return isAbsolute(fromRoot) ? fromRoot : fromRoot.replaceAll(sep, '/') || '.';
}

function partsOf(read: string): [kind: ReadKind, name: string] {
  const colon = read.indexOf(':');
  return [read.slice(0, colon) as ReadKind, read.slice(colon + 1)];
}

function contentOf(path: string): string {
  const stats = statSync(path);
  if (stats.isDirectory()) return JSON.stringify(readdirSync(path).sort());
  // Reading a pipe or a device would consume the job's input.
  if (!stats.isFile()) return NO_STABLE_VALUE;
  const hash = createHash('sha256');
  const block = Buffer.allocUnsafe(1 << 18);
  const file = openSync(path, 'r');
  try {
    for (let size; (size = readSync(file, block)) > 0;) hash.update(block.subarray(0, size));
  } finally {
    closeSync(file);
  }
  return hash.digest('hex');
}

function valueOf(kind: ReadKind, name: string, root: string): unknown {
  if (kind === 'env') return process.env[name];
  if (kind === 'process')
    return name === 'cwd' ? storedPath(root, process.cwd()) : Reflect.get(process, name);
  try {
    if (kind === 'file') return contentOf(resolve(root, name));
    const { size, mtimeMs, mode } = statSync(resolve(root, name));
    return [size, mtimeMs, mode];
  } catch (error) {
    return systemCode(error);
  }
}

/** The current digest of a file or setting. Undefined for a device or a pipe. */
export function digestOf(kind: ReadKind, name: string, root: string): string | undefined {
  const value = valueOf(kind, name, root);
  if (value === NO_STABLE_VALUE) return undefined;
  // A variable may hold a password, so use a slow hash that is hard to reverse by guessing.
  if (kind === 'env' && typeof value === 'string')
    return scryptSync(value, name, 16).toString('hex');
  return createHash('sha256')
    .update(JSON.stringify([value]))
    .digest('hex')
    .slice(0, 32);
}

/** A message that names a file or setting that has changed since the run read it, if any has. */
export function changedRead({ reads = {} }: JobUse, root: string): string | undefined {
  for (const [read, digest] of Object.entries(reads)) {
    const [kind, name] = partsOf(read);
    if (digestOf(kind, name, realpathSync(root)) === digest) continue;
    const prefix = { file: '', stat: '', env: 'process.env.', process: 'process.' }[kind];
    return `${prefix}${name} changed`;
  }
  return undefined;
}

/** The files and folders that a run read, as absolute paths. */
export function filesUsed({ reads = {} }: JobUse, root: string): string[] {
  return Object.keys(reads)
    .map(partsOf)
    .filter(([kind]) => kind === 'file' || kind === 'stat')
    .map(([, name]) => resolve(root, name));
}
