/** Builds again whenever a file that a build reads has changed. */
import { once } from 'node:events';
import { basename, join, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch, type FSWatcher } from 'chokidar';
import picomatch from 'picomatch';
import { CONFIG_FILE, readConfig } from './config.js';

/** An editor's save, or a copy of many files, is over once nothing has happened for this long. */
const QUIET_MS = 300;
/** Files that never stop changing, such as a live log, are built this often all the same. */
const PATIENCE_MS = 5000;

const isWithin = (dir: string, path: string) => path === dir || path.startsWith(dir + sep);

/** The local sources' patterns. While mw.yaml is broken there are none, and the build says why. */
function sourcePatterns(root: string): { base: string; glob: string }[] {
  try {
    const patterns = Object.values(readConfig(root).value.sources).flatMap(({ files }) => files);
    return patterns
      .filter((pattern) => !/^(s3:\/\/|!)/.test(pattern))
      .flatMap((pattern) => {
        const { base, glob } = picomatch.scan(pattern);
        // A name with brackets or braces in it may be a plain path.
        return [
          { base: resolve(root, base), glob },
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
  let [changedAt, failure]: [number | undefined, Error | undefined] = [undefined, undefined];
  let [watcher, watched]: [FSWatcher | undefined, string] = [undefined, ''];
  const wake = () => {
    changedAt = performance.now();
    changes.dispatchEvent(new Event('change'));
  };

  const follow = async () => {
    const sources = sourcePatterns(root);
    if (JSON.stringify(sources) === watched) return;
    watched = JSON.stringify(sources);
    const inSources = (path: string) =>
      sources.some(
        ({ base, glob }) =>
          isWithin(base, path) &&
          (glob === '' || picomatch.isMatch(relative(base, path), glob, { nocase: true })),
      );
    // Other files are left out, or a log of this very command would start the next build.
    const matters = (path: string) =>
      path === join(root, CONFIG_FILE) ||
      inSources(path) ||
      (isWithin(join(root, 'models'), path) && /\.sql$/i.test(path)) ||
      /\.[cm]?[jt]s$/.test(path);
    const outside = sources.map(({ base }) => base).filter((base) => !isWithin(root, base));
    const isToolFolder = (path: string) =>
      /^(\.|node_modules$)/.test(basename(path)) &&
      path !== root &&
      !sources.some(({ base }) => isWithin(path, base));
    const next = watch([root, ...outside], {
      ignoreInitial: true,
      ignored: (path, stats) =>
        isWithin(warehouse, path) ||
        isToolFolder(path) ||
        (stats?.isFile() === true && !matters(path)),
    });
    next.on('all', (event, path) => {
      if (!event.endsWith('Dir') && matters(path)) wake();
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
    const deadline = performance.now() + PATIENCE_MS;
    while (performance.now() < Math.min(deadline, (changedAt ?? 0) + QUIET_MS))
      await sleep(50, undefined, { signal });
    if (failure) throw failure;
    changedAt = undefined;
  };

  try {
    for (;;) {
      await follow();
      await build();
      await nextChange();
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await (watcher as FSWatcher | undefined)?.close();
  }
}
