/** How a job's bundle refers to what lies outside it. */
import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { basename } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { builtFile } from '../built-file.js';
import { storedPath } from '../environment/usage.js';

/**
 * Packages stay where they are installed. Ours is always this copy, so a job needs no install.
 * @param kept Collects the files of other packages that are imported.
 */
export function externalPackages(kept: Set<string>): Plugin {
  return {
    name: 'keep-packages',
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData === kept || kind === 'entry-point' || isBuiltin(path)) return undefined;
        const ours = path === '@mw/mapreduce' ? fileURLToPath(builtFile('index')) : undefined;
        const found =
          ours ?? (await build.resolve(path, { kind, resolveDir, pluginData: kept })).path;
        if (!ours && !/[\\/]node_modules[\\/]/.test(found)) return undefined;
        if (!ours) kept.add(found);
        return {
          path: kind === 'require-call' ? found : pathToFileURL(found).href,
          external: true,
        };
      });
    },
  };
}

/** Named imports of `node:process` are copies, and a run could not see them being read. */
export const liveProcess: Plugin = {
  name: 'live-process',
  setup(build) {
    build.onResolve({ filter: /^(node:)?process$/ }, () => ({
      path: 'process',
      namespace: 'live',
    }));
    build.onLoad({ filter: /./, namespace: 'live' }, () => ({
      contents: 'module.exports = process',
    }));
  },
};

/** Has `import.meta.url`, `__dirname` and the like name each file's own place, and not the bundle's. */
export function originalFilePaths(root: string): Plugin {
  return {
    name: 'own-places',
    setup(build) {
      build.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
        const text = await readFile(path, 'utf8');
        if (!/\bimport\.meta\b|\b__(dir|file)name\b/.test(text)) return undefined;
        const loader = path.endsWith('ts') ? 'ts' : 'js';
        const { code } = await build.esbuild.transform(text, {
          loader,
          sourcefile: basename(path),
          sourcemap: 'inline',
          sourcesContent: false,
          define: {
            'import.meta.url': 'mw$file.url',
            'import.meta.dirname': 'mw$file.dir',
            'import.meta.filename': 'mw$file.path',
            __dirname: 'mw$file.dir',
            __filename: 'mw$file.path',
          },
          banner: `const mw$file = mw$place(${JSON.stringify(storedPath(root, path))});`,
        });
        return { contents: code, loader: 'js' };
      });
    },
  };
}

/** The start of a bundle. Only this knows where the project lies, so it is no part of the fingerprint. */
export function preamble(entry: string, root: string): string {
  const builtin = (name: string) => `process.getBuiltinModule('${name}')`;
  return [
    `const require = ${builtin('module')}.createRequire(${JSON.stringify(entry)});`,
    `const mw$place = (file) => { const path = ${builtin('path')}.resolve(${JSON.stringify(root)}, file);`,
    `return { path, dir: ${builtin('path')}.dirname(path), url: ${builtin('url')}.pathToFileURL(path).href }; };`,
  ].join('');
}
