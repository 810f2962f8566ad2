/** Collects what the job on this thread uses. */
import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtFile } from '../built-file.js';
import { callersOf, type Callable } from './intercept.js';
import { digestOf, type JobUse, type ReadKind } from './usage.js';

/** Who made a call. `loader` is Node, loading a module for the job. */
type Caller = 'job' | 'loader' | 'other';

export interface Recorder {
  /** What stored paths are relative to. */
  readonly root: string;
  readonly callerOf: (self: Callable) => Caller;
  /** @param self A function that the engine calls too. The use then counts only if the job called it. */
  readonly noteVolatile: (call: string, self?: Callable) => void;
  readonly noteRead: (kind: ReadKind, name: string, self?: Callable) => void;
  readonly noteClock: (call: string) => void;
  /** While the job's module loads, all code that is not the engine's runs on its behalf. */
  readonly whileLoading: <T>(load: () => Promise<T>) => Promise<T>;
  /** What has been noted since the last call. */
  readonly take: () => JobUse;
}

/** `promisify` and `path.resolve` only pass on a call of the job's. */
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
  /** Taking a digest calls the very functions that are watched. */
  let busy = false;

  const callerOf = (self: Callable): Caller => {
    if (busy) return 'other';
    const files = callersOf(self).filter((file) => !FORWARDING_MODULES.includes(file));
    const owner = files.find((file) => file.endsWith(bundle) || file.startsWith(engine));
    if (owner === undefined ? !loading : !owner.endsWith(bundle)) return 'other';
    const [nearest = 'node:'] = files;
    if (nearest.startsWith('node:internal/modules/')) return 'loader';
    // What Node reads by itself, as `console.log` reads the terminal's colours, is not the job's.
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
      // A volatile job is stale whatever it reads. Its files are still noted, for a watch to follow.
      if (kind === 'env' && volatile !== undefined) return;
      if (seen.has(read) || !counts(self)) return;
      seen.add(read);
      busy = true;
      try {
        // The digest comes before the job's own read, so a change in between makes the job stale.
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
