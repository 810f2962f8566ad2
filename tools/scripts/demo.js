// Builds a template on sample data under tmp/, and prints the saved queries that are named.
// Usage: node tools/scripts/demo.js TEMPLATE [QUERY...]
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';

const [template = '', ...queries] = process.argv.slice(2);
const project = `tmp/${template}`;

/** @param {string[]} args */
function mw(...args) {
  console.log(`\n$ mw ${args.join(' ')}`);
  const { status } = spawnSync(process.execPath, ['apps/runner/bin/mw.js', ...args], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exit(status ?? 1);
}

rmSync(project, { recursive: true, force: true });
mw('init', project, '--template', template, '--sample');
mw('build', '-p', project);
for (const query of queries) mw('query', query, '-p', project);
mw('report', '-p', project);
