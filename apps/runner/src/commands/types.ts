import { relative } from 'node:path';
import type { TypesOptions } from '@mw/project';
import type { Command } from 'commander';
import { finish, open, projectCommand, type ProjectFlags } from '../context.js';
import { print, printError } from '../print/terminal.js';

export function typesCommand(program: Command): void {
  projectCommand(program, 'types', 'write a TypeScript row type for each table and saved query')
    .option('-o, --output <file>', "(default: the project's mw-types.ts)")
    .option('--check', 'write nothing, and fail if the file is out of date')
    .action(async ({ output, check, ...flags }: ProjectFlags & TypesOptions) => {
      const { project, signal } = await open(flags);
      const { path, upToDate } = await project.types({ output, check, signal });
      const file = relative('.', path);
      if (upToDate || !check) return print(upToDate ? `${file} is up to date.` : `Wrote ${file}`);
      printError(`${file} is missing or out of date. Run mw types without --check.`);
      finish(false);
    });
}
