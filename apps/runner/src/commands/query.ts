import { extname, join } from 'node:path';
import { counted } from '@mw/partitioned-store/text';
import type { Output, Project, QueryOptions } from '@mw/project';
import { Option, type Command } from 'commander';
import {
  BRANCH_FLAG,
  DRAFT_FLAG,
  finish,
  open,
  pairs,
  projectCommand,
  wholeNumber,
  type ProjectFlags,
} from '../context.js';
import { print, printError, tell } from '../print/terminal.js';

interface Flags extends ProjectFlags {
  readonly format?: Output['format'] | 'table';
  readonly output?: string;
  readonly limit?: number;
  readonly param?: Record<string, string>;
  readonly draft?: boolean;
  readonly branch?: string;
  readonly at?: string;
  readonly all?: boolean;
  readonly escape: boolean;
}

const FILE_FORMATS = ['csv', 'json', 'parquet'] as const;

/** The default row limit for a printed table, which must be held in memory to align its columns. */
const TABLE_ROWS = 1000;

export function queryCommand(program: Command): void {
  projectCommand(program, 'query', 'run SQL or a saved query on the published tables')
    .argument('[sql|name]', 'one SELECT, or the name of a file in queries/')
    .addOption(
      new Option('-f, --format <format>', "(default: table, or by the output's name)").choices([
        'table',
        ...FILE_FORMATS,
      ]),
    )
    .option('-o, --output <path>', 'write to this file; with --all, into this folder')
    .option('--limit <rows>', 'stop after this many rows', wholeNumber)
    .option('--param <name=value>', 'bind $name; may be repeated', pairs)
    .option(...DRAFT_FLAG)
    .option(...BRANCH_FLAG)
    .option('--at <time>', "read what was published then, such as '2026-03-01 14:30'")
    .option('--all', 'run every saved query')
    .option('--no-escape', 'leave CSV text as it is, even if a spreadsheet would run it')
    .addHelpText(
      'after',
      `
Examples:
  mw query top_products --limit 5
  mw query 'from core.events where country = $c' --param c=29 --output events.parquet
  mw query --all --output results`,
    )
    .action(async (text: string | undefined, flags: Flags, command: Command) => {
      const { output, all = false, escape } = flags;
      const named = FILE_FORMATS.find(
        (format) => extname(output ?? '').toLowerCase() === `.${format}`,
      );
      const format = flags.format ?? (output === undefined ? 'table' : (named ?? 'csv'));
      if (all === (text !== undefined))
        command.error("error: give either SQL, a saved query's name, or --all");
      if (output === undefined && (format === 'parquet' || (all && format !== 'table'))) {
        command.error(`error: ${all ? '--all with ' : ''}--format ${format} needs --output`);
      }
      if (output !== undefined && format === 'table')
        command.error('error: --output takes csv, json or parquet');

      const { project, signal } = await open(flags);
      const options = {
        params: flags.param,
        limit: flags.limit,
        draft: flags.draft,
        branch: flags.branch,
        at: flags.at,
        signal,
      };
      const run = async (query: string, to: string | undefined) => {
        if (format === 'table') return printTable(project, query, options);
        await project.writeQuery(query, { ...options, format, escape, to: to ?? process.stdout });
        if (to !== undefined) tell(`Wrote ${to}`);
      };
      if (text !== undefined) return run(text, output);
      for (const name of await project.queries()) {
        if (format === 'table') print(name);
        await run(name, output && join(output, `${name}.${format}`)).catch((error: unknown) => {
          signal.throwIfAborted();
          printError(error);
          finish(false);
        });
      }
    });
}

async function printTable(project: Project, query: string, options: QueryOptions): Promise<void> {
  const [{ readCells }, { grid }] = await Promise.all([
    import('@mw/project/internal'),
    import('../print/grid.js'),
  ]);
  const shown = options.limit ?? TABLE_ROWS;
  const limit = options.limit ?? shown + 1;
  const { columns, rows } = await project.streamQuery(query, { ...options, limit }, readCells);
  print(
    grid(
      columns.map(({ name }) => name),
      rows.slice(0, shown),
    ),
  );
  tell(
    rows.length > shown
      ? `The first ${counted(shown, 'row')}. --format csv gives them all.`
      : counted(rows.length, 'row'),
  );
}
