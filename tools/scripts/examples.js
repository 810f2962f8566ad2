// Runs the examples of a Markdown page in a folder where mw is installed.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const TSC = 'npx tsc --strict --module nodenext --target es2022';

/** @param {string} page */
function blocksOf(page) {
  const fences = readFileSync(page, 'utf8').matchAll(
    /(?:`([^`\s]+\.\w+)`:\n\n)?^```(\w*)\n([^]*?)^```$/gm,
  );
  return [...fences].map(([, file, language, text = '']) => ({ file, language, text }));
}

/** Runs each line, and gives the last one's output and the folder that they end in. @type {(cwd: string, script: string) => { cwd: string, output: string }} */
export function shell(cwd, script) {
  let output = '';
  for (const line of script.trim().split('\n')) {
    // Installing, starting and testing are what has led here.
    if (line.startsWith('npm ')) continue;
    const result = spawnSync('bash', ['-ec', `${line}\npwd >&3`], {
      ...{ cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe', 'pipe'] },
      env: { ...process.env, npm_config_yes: 'false', FORCE_COLOR: '0' },
    });
    assert.equal(result.status, 0, `${line}\n${String(result.stdout)}${String(result.stderr)}`);
    [output, cwd] = [String(result.stdout), String(result.output[3]).trim()];
  }
  return { cwd, output };
}

/**
 * A block that follows "`path`:" is saved there, an `sh` block is run, and a `text` block is what
 * the last command must have printed.
 * @type {(app: string, page: string) => string}
 */
export function followPage(app, page) {
  let now = { cwd: mkdtempSync(join(app, 'page-')), output: '' };
  for (const { file, language, text } of blocksOf(page)) {
    if (file) {
      mkdirSync(dirname(join(now.cwd, file)), { recursive: true });
      writeFileSync(join(now.cwd, file), text);
    } else if (language === 'sh') now = shell(now.cwd, text);
    else if (language === 'text') assert.equal(now.output.replaceAll('\r\n', '\n'), text, page);
    else assert.fail(`${page} has a ${language ?? ''} block that is neither saved nor run`);
  }
  return now.cwd;
}

/**
 * Compiles the TypeScript examples of libraries' READMEs, runs each in an empty folder, and
 * compares what it prints with the block after it.
 * @type {(app: string, pages: string[]) => void}
 */
export function runExamples(app, pages) {
  const examples = pages.flatMap((page) => {
    const blocks = blocksOf(page);
    const found = blocks.flatMap(({ language, text }, n) =>
      language === 'ts' ? { page, text, printed: blocks[n + 1]?.text } : [],
    );
    assert.ok(found.length > 0, `${page} has no example`);
    return found;
  });
  for (const [n, { text }] of examples.entries()) writeFileSync(join(app, `example-${n}.ts`), text);
  shell(app, `${TSC} example-*.ts`);
  for (const [n, { page, printed }] of examples.entries())
    assert.equal(
      shell(mkdtempSync(join(app, 'example-')), `node ../example-${n}.js`).output,
      printed,
      page,
    );
}
