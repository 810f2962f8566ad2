import { relative, resolve, sep } from 'node:path';
import { counted } from '@mw/partitioned-store/text';
import type { Command } from 'commander';
import { open, projectCommand, type ProjectFlags } from '../context.js';
import { print } from '../print/terminal.js';

export function forgetCommand(program: Command): void {
  projectCommand(program, 'forget', 'remove the rows of files that are no longer there')
    .argument('<files...>', 'their paths, or their values of _file')
    .action(async (paths: string[], flags: ProjectFlags) => {
      const { project, signal } = await open(flags);
      // A path that leads out of the project from here is taken as a value of `_file`.
      const files = paths.map((path) => {
        if (path.startsWith('s3://')) return path;
        const inside = relative(project.dir, resolve(path)).replaceAll(sep, '/');
        return inside.startsWith('../')
          ? relative(project.dir, resolve(project.dir, path)).replaceAll(sep, '/')
          : inside;
      });
      for (const { table, rows, files: gone } of await project.forget(files, { signal })) {
        print(`Removed ${counted(rows, 'row')} of ${counted(gone.length, 'file')} from ${table}.`);
      }
      print('Run mw build to update the models and publish the change.');
    });
}
