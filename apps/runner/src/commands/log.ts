import type { Command } from 'commander';
import { JSON_FLAG, open, projectCommand, wholeNumber, type ProjectFlags } from '../context.js';
import { print, printJson, tell } from '../print/terminal.js';

interface Flags extends ProjectFlags {
  readonly limit?: number;
  readonly json?: boolean;
}

const RELEASES_SHOWN = 10;

/** Defines `mw log`. */
export function logCommand(program: Command): void {
  projectCommand(program, 'log', 'list the releases, newest first, with what each changed and why')
    .argument('[table]', 'only what happened to this table')
    .option(
      '-n, --limit <releases>',
      `only the newest (default: ${RELEASES_SHOWN}; with --json, all)`,
      wholeNumber,
    )
    .option(...JSON_FLAG)
    .action(async (table: string | undefined, { limit, json, ...flags }: Flags) => {
      const { project, signal } = await open(flags);
      if (json) return printJson({ releases: await project.log({ table, limit, signal }) });
      const entries = await project.log({ table, limit: limit ?? RELEASES_SHOWN + 1, signal });
      const shown = entries.slice(0, limit ?? RELEASES_SHOWN);
      const { entryText } = await import('../print/log.js');
      print(shown.map(entryText).join('\n\n') || 'No releases to show.');
      if (shown.length < entries.length) tell('\nThere are earlier releases. --limit shows more.');
    });
}
