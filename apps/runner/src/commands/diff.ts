import { Option, type Command } from 'commander';
import { open, projectCommand, SELECT_FLAG, wholeNumber, type ProjectFlags } from '../context.js';
import { print, printJson } from '../print/terminal.js';

interface Flags extends ProjectFlags {
  readonly since?: string;
  readonly branch?: string;
  readonly select?: string[];
  readonly format: 'table' | 'markdown' | 'json';
  readonly json?: boolean;
  readonly examples?: number;
}

/** Defines `mw diff`. */
export function diffCommand(program: Command): void {
  projectCommand(program, 'diff', 'show the tables, columns and rows that differ')
    .option('--since <time|release>', 'compare that release with the newest')
    .option('--branch <name>', 'compare the newest release with this branch')
    .option(...SELECT_FLAG)
    .addOption(
      new Option('-f, --format <format>').choices(['table', 'markdown', 'json']).default('table'),
    )
    .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
    .addOption(
      new Option('--examples [rows]', 'example rows of each kind (default: 3; in Markdown, none)')
        .preset('3')
        .argParser(wholeNumber),
    )
    .addHelpText(
      'after',
      `
Examples:
  mw diff --since 2026-03-01
  mw diff --since 41 --select marts.*
  mw diff --branch fix-sessions --format markdown`,
    )
    .action(async ({ since, branch, select, format, json, ...flags }: Flags) => {
      const { project, signal } = await open(flags);
      const examples = flags.examples ?? (format === 'markdown' ? 0 : undefined);
      const diff = await project.diff({ since, branch, select, examples, signal });
      if (json ?? format === 'json') return printJson(diff);
      if (format === 'table') return print((await import('../print/diff.js')).diffText(diff));
      const { diffMarkdown } = await import('@mw/project');
      print(diffMarkdown(diff, { examples: examples !== 0 }).trimEnd());
    });
}
