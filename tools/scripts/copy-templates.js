// Puts the projects under sql/ into @mw/project, which ships them as templates.
import { cpSync, rmSync } from 'node:fs';
import { basename } from 'node:path';

const target = new URL('../../libs/project/templates', import.meta.url);
const notShipped = ['project.json', 'tsconfig.json', 'data', 'warehouse'];

rmSync(target, { recursive: true, force: true });
cpSync(new URL('../../sql', import.meta.url), target, {
  recursive: true,
  filter: (path) => !notShipped.includes(basename(path)),
});
