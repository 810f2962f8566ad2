import { countText } from '@mw/partitioned-store/text';
import type { Command } from 'commander';
import { JSON_FLAG, open, projectCommand, type ProjectFlags } from '../context.js';
import { print, printJson, visible } from '../print/terminal.js';

export function branchCommand(program: Command): void {
  const branch = program
    .command('branch')
    .description('list and drop branches; mw build --branch NAME makes one');

  projectCommand(branch, 'list', 'list the branches')
    .option(...JSON_FLAG)
    .action(async (flags: ProjectFlags & { readonly json?: boolean }) => {
      const branches = await (await open(flags)).project.branches();
      if (flags.json) return printJson({ branches });
      if (branches.length === 0) return print('No branches. mw build --branch NAME makes one.');
      const { grid } = await import('../print/grid.js');
      const rows = branches.map(({ name, builtAt, release, behind, tables, failed }) => [
        name,
        builtAt,
        String(release),
        countText(tables.length),
        [behind && 'behind the newest release', failed.length > 0 && `${failed.join(', ')} failed`]
          .filter(Boolean)
          .join('; '),
      ]);
      print(grid(['branch', 'built', 'on release', 'own tables', ''], rows));
    });

  projectCommand(branch, 'drop', 'remove a branch; the next vacuum frees its files')
    .argument('<name>')
    .action(async (name: string, flags: ProjectFlags) => {
      await (await open(flags)).project.dropBranch(name);
      print(`Dropped the branch ${visible(name)}. The next vacuum frees its files.`);
    });
}
