/** Records the files, variables and volatile calls that the job on this thread uses. */
import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtFile } from '../built-file.js';
import { callersOf, type Callable } from './intercept.js';
import { digestOf, type JobUse, type ReadKind } from './usage.js';

/** Who made a call. `loader` is Node, loading a module for the job. */
type Caller = 'job' | 'loader' | 'other';

export interface Recorder {
  /** The folder that stored paths are relative to. */
  readonly root: string;
  readonly callerOf: (self: Callable) => Caller;
  /**
   * @param self Give this if the engine also calls the function. Only the job's calls are then
   * recorded.
   */
  readonly noteVolatile: (call: string, self?: Callable) => void;
  readonly noteRead: (kind: ReadKind, name: string, self?: Callable) => void;
  readonly noteClock: (call: string) => void;
  /** Runs `load`. Meanwhile, a call from any code but the engine's counts as the job's. */
  readonly whileLoading: <T>(load: () => Promise<T>) => Promise<T>;
  /** Returns what has been recorded since the last call. */
  readonly take: () => JobUse;
}

/**
 * `promisify` and `path.resolve` only forward calls, so they are skipped when finding the caller.
 */
const FORWARDING_MODULES = ['node:internal/util', 'node:path'];

/** @param module The URL of the bundled job. */
export function openRecorder(root: string, module: string): Recorder {
  const engine = `${dirname(builtFile('worker').href)}/`;
  const bundle = basename(fileURLToPath(module));
  const seen = new Set<string>();
  let reads: Record<string, string> = {};
  let volatile: string | undefined;
  let clock: string | undefined;
  let loading = false;
  /** Set while computing a digest, which itself calls the watched functions. */
  let busy = false;

  const callerOf = (self: Callable): Caller => {
    if (busy) return 'other';
    const files = callersOf(self).filter((file) => !FORWARDING_MODULES.includes(file));
    const owner = files.find((file) => file.endsWith(bundle) || file.startsWith(engine));
    if (owner === undefined ? !loading : !owner.endsWith(bundle)) return 'other';
    const [nearest = 'node:'] = files;
    if (nearest.startsWith('node:internal/modules/')) return 'loader';
    // Ignore what Node itself reads, such as the colour settings that `console.log` checks.
    return nearest.startsWith('node:') ? 'other' : 'job';
  };
  const counts = (self?: Callable) => !self || callerOf(self) === 'job';

  return {
    root,
    callerOf,
    noteVolatile: (call, self) => {
      if (volatile === undefined && counts(self)) volatile = call;
    },
    noteRead: (kind, name, self) => {
      const read = `${kind}:${name}`;
      // A volatile job always runs again, so its variables don't matter. Watch mode still needs its
      // files.
      if (kind === 'env' && volatile !== undefined) return;
      if (seen.has(read) || !counts(self)) return;
      seen.add(read);
      busy = true;
      try {
        // Compute the digest before the job reads, so that a change in between makes the job stale.
        const digest = digestOf(kind, name, root);
        if (digest === undefined) volatile ??= name;
        else reads[read] = digest;
      } finally {
        busy = false;
      }
    },
    noteClock: (call) => void (clock ??= call),
    whileLoading: (load) => {
      loading = true;
      return load().finally(() => (loading = false));
    },
    take: () => {
      const used = { volatile, clock, reads };
      reads = {};
      return used;
    },
  };
}
