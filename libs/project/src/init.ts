/** Starts a project, empty or from a template. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { appendFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MwError } from '@mw/partitioned-store';
import { didYouMean, makeFolder } from '@mw/partitioned-store/internal';
import { stringify } from 'yaml';
import { CONFIG_FILE } from './config.js';

/** The package's build copies the repository's `sql/` here. */
const TEMPLATES = fileURLToPath(new URL('../templates', import.meta.url));

const EMPTY_PROJECT = `name: project
timezone: UTC # for times that have no offset, and for where a day ends
# Declare a source with: mw add data/orders.csv --table raw.orders
sources: {}
`;

/** The names of the templates. */
export function listTemplates(): string[] {
  return readdirSync(TEMPLATES).sort();
}

/** Writes a project into `dir`, which may exist. It never overwrites a file. */
export async function initProject(
  dir: string,
  { template }: { readonly template?: string } = {},
): Promise<void> {
  const root = resolve(dir);
  const files =
    template === undefined ? new Map([[CONFIG_FILE, EMPTY_PROJECT]]) : readTemplate(template);
  const name = stringify({ name: basename(root) }).trim();
  files.set(
    CONFIG_FILE,
    (files.get(CONFIG_FILE) ?? '').replace(/^name: .*/m, () => name),
  );

  const taken = [...files.keys()].find((path) => existsSync(join(root, path)));
  if (taken !== undefined) {
    throw new MwError('EXISTS', 'this file exists already', {
      file: join(dir, taken),
      hint: 'Choose another folder.',
    });
  }
  for (const folder of ['data', 'models', 'queries', 'tests']) await makeFolder(join(root, folder));
  for (const [path, text] of files) {
    await makeFolder(dirname(join(root, path)));
    await writeFile(join(root, path), text, { flag: 'wx' });
  }

  const ignore = join(root, '.gitignore');
  const ignored = existsSync(ignore) ? readFileSync(ignore, 'utf8') : '';
  if (!/^\/?warehouse\/?$/m.test(ignored)) {
    const note = '# Back this folder up: it keeps the rows of files that you have since archived.';
    await appendFile(ignore, `${ignored && '\n'}${note}\nwarehouse/\n/report/\n`);
  }
}

function readTemplate(template: string): Map<string, string> {
  const templates = listTemplates();
  if (!templates.includes(template)) {
    const hint = didYouMean(template, templates) ?? `The templates are ${templates.join(', ')}.`;
    throw new MwError('UNKNOWN_TEMPLATE', `no template named ${template}`, { hint });
  }
  const from = join(TEMPLATES, template);
  const paths = readdirSync(from, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return new Map(paths.map((path) => [relative(from, path), readFileSync(path, 'utf8')]));
}
