import { join } from 'node:path';
import { folder } from '#testing/files';
import { runJob } from '../src/index.js';

const IMPORTS = `import { chain, count, Decimal, distinct, max, mean, min, sum, top } from '@mw/mapreduce';\n`;

/** Saves `job` as a module beside some files under `in/`, and gives a way to run it on them. */
export function jobWith(job: string, files: Record<string, string | Uint8Array> = {}) {
  const inputs = Object.fromEntries(
    Object.entries(files).map(([name, content]) => [`in/${name}`, content]),
  );
  const dir = folder({
    'job.ts': `${IMPORTS}export default ${job};`,
    'in/.keep': '',
    'scratch/.keep': '',
    ...inputs,
  });
  const path = (name: string) => join(dir, name);
  const run = (options = {}) =>
    runJob(path('job.ts'), { input: path('in'), workers: 2, scratch: path('scratch'), ...options });
  return { dir, path, run };
}

/** Pairs with each decimal as text, whichever copy of the class made it. */
export const plain = (pairs) =>
  JSON.parse(JSON.stringify(pairs, (_, v) => (typeof v === 'bigint' ? `${v}n` : v)));
