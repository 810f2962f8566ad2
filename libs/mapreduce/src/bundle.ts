/** Turns a TypeScript or JavaScript module, with the local files that it imports, into one text. */
import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { MwError } from '@mw/partitioned-store';
import type { Message, Plugin } from 'esbuild';
import { failureOf, JobError } from './job-error.js';
import type { JobSettings } from './job.js';
import { builtFile } from './pool.js';
import { splittingOf, stagesOf, type Splitting } from './stage.js';

/** A job that is ready to run. */
export interface LoadedJob {
  /** What messages call it. */
  readonly name: string;
  readonly settings: JobSettings;
  /** The number of partitions of each stage. */
  readonly partitions: readonly number[];
  /** How far each stage's keys may be moved and split. */
  readonly splitting: readonly Splitting[];
  /** Changes with its code and that of the local files that it imports, but not with comments. */
  readonly fingerprint: string;
  /** The local files that it is made of. */
  readonly files: readonly string[];
  /** A call in it that reads the clock or draws at random, if there is one. */
  readonly volatile: string | undefined;
  readonly code: string;
}

const VOLATILE =
  /\bMath\.random\b|\bDate\.now\b|\bnew Date\(\)|\bperformance\.now\b|\brandom(UUID|Int|Bytes)\b|\bgetRandomValues\b/;

/** Packages stay where they are installed. Ours is always this copy, so a job needs no install. */
const keepPackages: Plugin = {
  name: 'keep-packages',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData === keepPackages || kind === 'entry-point' || isBuiltin(path))
        return undefined;
      const ours = path === '@mw/mapreduce' ? fileURLToPath(builtFile('index')) : undefined;
      const found =
        ours ?? (await build.resolve(path, { kind, resolveDir, pluginData: keepPackages })).path;
      if (!ours && !/[\\/]node_modules[\\/]/.test(found)) return undefined;
      return { path: kind === 'require-call' ? found : pathToFileURL(found).href, external: true };
    });
  },
};

/**
 * Reads the job that a module exports by default. `wordcount` names the built-in one.
 * @param root What paths in messages are relative to.
 */
export async function loadJob(module: string, root = '.'): Promise<LoadedJob> {
  const builtIn = module === 'wordcount' && !existsSync(resolve(root, module));
  const path = builtIn ? fileURLToPath(builtFile('wordcount')) : resolve(root, module);
  const name = builtIn ? module : relative(root, path);
  if (!existsSync(path))
    throw new MwError('NO_JOB', 'there is no such job module', { file: module });
  const bundled = builtIn
    ? {
        code: `export { default } from ${JSON.stringify(builtFile('wordcount').href)};`,
        own: '',
        files: [],
      }
    : await bundle(path, name, root);

  const folder = await mkdtemp(join(tmpdir(), 'mw-job-'));
  try {
    const { default: settings } = (await import(await writeModule(bundled.code, folder))) as {
      default: JobSettings;
    };
    const { code, own, files } = bundled;
    const fingerprint = createHash('sha256').update(own).digest('hex').slice(0, 32);
    const stages = stagesOf(settings);
    return {
      name,
      settings,
      partitions: stages.map((stage) => stage.partitions),
      splitting: stages.map(splittingOf),
      fingerprint,
      files,
      volatile: VOLATILE.exec(own)?.[0],
      code,
    };
  } catch (error) {
    const { problem } = failureOf(error, { phase: 'load' });
    throw new JobError(name, { phase: 'load', problem }, 'BAD_JOB');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Saves a job's code under a new name, which no module cache knows, and returns its URL. */
export async function writeModule(code: string, folder: string): Promise<string> {
  const path = join(folder, `${randomUUID()}.mjs`);
  await writeFile(path, code);
  return pathToFileURL(path).href;
}

async function bundle(path: string, name: string, root: string) {
  const { build } = await import('esbuild');
  const dir = dirname(path);
  const url = JSON.stringify(pathToFileURL(path).href);
  const { outputFiles, metafile } = await build({
    entryPoints: [path],
    absWorkingDir: dir,
    outfile: 'job.mjs',
    ...{
      bundle: true,
      write: false,
      metafile: true,
      platform: 'node',
      format: 'esm',
      target: 'node20',
    },
    ...{
      sourcemap: 'external',
      sourcesContent: false,
      legalComments: 'none',
      minifyWhitespace: true,
      logLevel: 'silent',
    },
    // Without this, esbuild would read whatever tsconfig.json lies above the project.
    ...(existsSync(resolve(root, 'tsconfig.json')) ? {} : { tsconfigRaw: {} }),
    banner: { js: `const require = process.getBuiltinModule('module').createRequire(${url});` },
    define: {
      'import.meta.url': url,
      'import.meta.dirname': JSON.stringify(dir),
      __dirname: JSON.stringify(dir),
    },
    plugins: [keepPackages],
  }).catch((cause: unknown) => {
    const [first] = (cause as { errors?: Message[] }).errors ?? [];
    const file = first?.location ? relative(root, resolve(dir, first.location.file)) : name;
    throw new MwError('BAD_JOB', first?.text ?? String(cause), {
      file,
      line: first?.location?.line,
      cause,
    });
  });

  const textOf = (ending: string) =>
    outputFiles.find((file) => file.path.endsWith(ending))?.text ?? '';
  const map = JSON.parse(textOf('.map')) as { sources: string[] };
  map.sources = map.sources.map((source) => new URL(source, pathToFileURL(path)).href);
  const mapUrl = `data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString('base64')}`;
  // In two parts, or tools would take it for the source map of this very file.
  const code = [textOf('.mjs'), '\n//# source', `MappingURL=${mapUrl}\n`].join('');
  // Where the project and its packages lie is no part of what the job does.
  const own = textOf('.mjs').replace(
    /"file:\/\/[^"]*?\/((?:node_modules\/[^"]*)|[^/"]*)"/g,
    '"$1"',
  );
  return { code, own, files: Object.keys(metafile.inputs).map((file) => resolve(dir, file)) };
}
