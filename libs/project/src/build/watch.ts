/** Builds again whenever a file that a build reads has changed. */
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { portableGlob } from '@mw/partitioned-store/internal';
import { watch, type FSWatcher } from 'chokidar';
import picomatch from 'picomatch';
import { CONFIG_FILE, readConfig } from '../config.js';
import { jobFiles } from '../jobs/used-files.js';

/**
 * A build starts once no file has changed for this long, so that it does not interrupt a save or a
 * copy of many files.
 */
const QUIET_MS = 300;
/** The longest wait before a build, for files that never stop changing, such as a live log. */
const MAX_WAIT_MS = 5000;

const isWithin = (dir: string, path: string) => path === dir || path.startsWith(dir + sep);

function changedSince(path: string, time: number): boolean {
  try {
    return statSync(path).mtimeMs > time;
  } catch {
    return false;
  }
}

/** The local sources' patterns. While mw.yaml is broken there are none, and the build says why. */
function sourcePatterns(root: string): { base: string; glob: string }[] {
  try {
    const patterns = Object.values(readConfig(root).value.sources).flatMap(({ files }) => files);
    return patterns
      .filter((pattern) => !/^(s3:\/\/|!)/.test(pattern))
      .flatMap((pattern) => {
        const from = portableGlob(pattern, root);
        const { base, glob } = picomatch.scan(from.pattern);
        // A name with brackets or braces in it may be a plain path.
        return [
          { base: resolve(from.cwd, base), glob },
          { base: resolve(root, pattern), glob: '' },
        ];
      });
  } catch {
    return [];
  }
}

/** Calls `build` now and after each change, never two at once, until `signal` aborts. */
export async function watchFiles(
  root: string,
  warehouse: string,
  signal: AbortSignal,
  build: () => Promise<void>,
): Promise<void> {
  const changes = new EventTarget();
  let changedAt: number | undefined;
  let failure: Error | undefined;
  let watcher: FSWatcher | undefined;
  let watched = '';
  const wake = () => {
    changedAt = performance.now();
    changes.dispatchEvent(new Event('change'));
  };

  const follow = async () => {
    const sources = sourcePatterns(root);
    const used = new Set(jobFiles(root));
    const wanted = JSON.stringify([sources, [...used]]);
    if (wanted === watched) return;
    watched = wanted;
    const isListedByJob = (path: string) => used.has(dirname(path));
    const inSources = (path: string) =>
      sources.some(
        ({ base, glob }) =>
          isWithin(base, path) &&
          (glob === '' ||
            picomatch.isMatch(relative(base, path).replaceAll(sep, '/'), glob, { nocase: true })),
      );
    // Other files are ignored. Otherwise, a log of this command's own output would start the next
    // build.
    const matters = (path: string) =>
      path === join(root, CONFIG_FILE) ||
      inSources(path) ||
      used.has(path) ||
      (['models', 'macros', 'queries'].some((folder) => isWithin(join(root, folder), path)) &&
        /\.sql$/i.test(path)) ||
      /\.[cm]?[jt]s$/.test(path);
    const bases = [...sources.map(({ base }) => base), ...used];
    const outside = bases.filter((base) => !isWithin(root, base));
    const isToolFolder = (path: string) =>
      /^(\.|node_modules$)/.test(basename(path)) &&
      path !== root &&
      !bases.some((base) => isWithin(path, base));
    // If a job lists a folder, only the names directly in it matter.
    const isOutOfReach = (path: string) =>
      ![root, ...sources.map(({ base }) => base)].some((base) => isWithin(base, path)) &&
      !bases.some((base) => isWithin(path, base)) &&
      !isListedByJob(path);
    const next = watch([root, ...outside], {
      ignoreInitial: true,
      ignored: (path, stats) =>
        isWithin(warehouse, path) ||
        isToolFolder(path) ||
        isOutOfReach(path) ||
        (stats?.isFile() === true && !matters(path) && !isListedByJob(path)),
    });
    next.on('all', (event, path) => {
      const cameOrWent = event !== 'change' && isListedByJob(path);
      if (cameOrWent || (!event.endsWith('Dir') && matters(path))) wake();
    });
    next.on('error', (error) => {
      failure = error as Error;
      wake();
    });
    const previous = watcher;
    watcher = next;
    await new Promise<void>((ready) => next.once('ready', ready));
    await previous?.close();
  };
  const nextChange = async () => {
    if (changedAt === undefined) await once(changes, 'change', { signal });
    const deadline = performance.now() + MAX_WAIT_MS;
    while (performance.now() < Math.min(deadline, (changedAt ?? 0) + QUIET_MS))
      await sleep(50, undefined, { signal });
    if (failure) throw failure;
    changedAt = undefined;
  };

  try {
    for (;;) {
      await follow();
      const known = new Set(jobFiles(root));
      const began = Date.now();
      await build();
      // A file that this build was the first to use was not watched while it ran.
      await follow();
      if ([...jobFiles(root)].some((path) => !known.has(path) && changedSince(path, began))) wake();
      await nextChange();
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await watcher?.close();
  }
}
