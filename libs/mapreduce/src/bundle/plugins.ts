/**
 * esbuild plugins that decide how a job's bundle refers to packages, `process` and its own files.
 */
import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { basename } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { builtFile } from '../built-file.js';
import { storedPath } from '../environment/usage.js';

/**
 * Leaves installed packages out of the bundle. `@mw/mapreduce` always resolves to the running copy,
 * so a job works even where that is not installed.
 * @param kept Collects the imported files of other packages.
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

/**
 * Resolves `node:process` to the global object. Its named imports are copies, so reads of them
 * could not be recorded.
 */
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

/** Makes `import.meta.url`, `__dirname` and the like refer to the source file, not the bundle. */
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

/**
 * The first line of a bundle. It holds the project's absolute path, so the fingerprint leaves it
 * out.
 */
export function preamble(entry: string, root: string): string {
  const builtin = (name: string) => `process.getBuiltinModule('${name}')`;
  return [
    `const require = ${builtin('module')}.createRequire(${JSON.stringify(entry)});`,
    `const mw$place = (file) => { const path = ${builtin('path')}.resolve(${JSON.stringify(root)}, file);`,
    `return { path, dir: ${builtin('path')}.dirname(path), url: ${builtin('url')}.pathToFileURL(path).href }; };`,
  ].join('');
}
