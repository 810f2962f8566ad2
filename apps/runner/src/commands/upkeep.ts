import { counted, countText, sizeText } from '@mw/partitioned-store/text';
import type { Command } from 'commander';
import { JSON_FLAG, open, projectCommand, wholeNumber, type ProjectFlags } from '../context.js';
import { print, printJson } from '../print/terminal.js';

interface Flags extends ProjectFlags {
  readonly json?: boolean;
  readonly limit?: number;
  readonly force?: boolean;
  readonly apply?: boolean;
  readonly keep?: string;
}

export function historyCommand(program: Command): void {
  projectCommand(program, 'history', "list a table's published versions, newest first")
    .argument('<table>')
    .option('--limit <versions>', 'only the newest', wholeNumber)
    .option(...JSON_FLAG)
    .action(async (table: string, flags: Flags) => {
      const versions = await (await open(flags)).project.history(table, flags);
      if (flags.json) return printJson({ versions });
      const { grid } = await import('../print/grid.js');
      const rows = versions.map(
        ({ version, time, operation = '', parameters, rowsWritten, ...rest }) => [
          String(version),
          time,
          operation === 'RESTORE' ? `RESTORE to ${String(parameters.version)}` : operation,
          countText(rest.filesAdded),
          countText(rest.filesRemoved),
          rowsWritten === undefined ? '' : countText(rowsWritten),
          rest.published ? 'published' : '',
        ],
      );
      print(
        grid(['version', 'time', 'operation', 'files added', 'removed', 'rows written', ''], rows),
      );
    });
}

export function restoreCommand(program: Command): void {
  projectCommand(program, 'restore', 'return a table to an earlier version, and publish that')
    .argument('<table>')
    .requiredOption('--version <number>', 'as mw history lists it', wholeNumber)
    .action(async (table: string, flags: Flags & { version: number }) => {
      const { version, rows, release } = await (await open(flags)).project.restore(table, flags);
      const withRows = rows === undefined ? '' : `, with ${counted(rows, 'row')}`;
      print(
        `${table} is as it was at version ${flags.version}${withRows}. That is now version ${version}, in release ${release}.`,
      );
      print('mw plan shows what the next build would change, in this table too.');
    });
}

export function dropCommand(program: Command): void {
  projectCommand(program, 'drop', 'remove a table whose model or source has been deleted')
    .argument('<table>')
    .option('--force', 'even if the project still defines it')
    .action(async (table: string, flags: Flags) => {
      const { tables, notes = [] } = await (await open(flags)).project.drop(table, flags);
      print(`Dropped ${tables.join(' and ')}.`);
      for (const note of notes) print(`  ${note}`);
      print('Until a vacuum a week from now, mw query --at can still read the earlier releases.');
    });
}

export function compactCommand(program: Command): void {
  projectCommand(program, 'compact', "merge each partition's small files; no row changes")
    .argument('[tables...]', '(default: all)')
    .option(...JSON_FLAG)
    .action(async (names: string[], flags: Flags) => {
      const { project, signal } = await open(flags);
      const tables = await project.compact({ tables: names, signal });
      if (flags.json) return printJson({ tables });
      for (const { table, filesRemoved, filesAdded } of tables)
        print(`${table}: merged ${counted(filesRemoved, 'file')} into ${countText(filesAdded)}.`);
      print(tables.length > 0 ? 'The old files stay until a vacuum.' : 'Nothing to merge.');
    });
}

export function vacuumCommand(program: Command): void {
  projectCommand(
    program,
    'vacuum',
    'list the files of expired versions and crashed builds; --apply removes them',
  )
    .option('--apply', 'remove them')
    .option(
      '--keep <period>',
      'keep every version that readers saw within this period, such as 30d, 12h or 0 (default: 7d)',
    )
    .option(...JSON_FLAG)
    .action(async ({ apply = false, keep, ...flags }: Flags) => {
      const { project, signal } = await open(flags);
      const tables = await project.vacuum({ apply, keep, signal });
      if (flags.json) return printJson({ applied: apply, tables });
      if (tables.length === 0) return print('Nothing to remove.');
      const { grid } = await import('../print/grid.js');
      const rows = tables.map(({ table, files, bytes }) => [
        table,
        countText(files.length),
        sizeText(bytes),
      ]);
      print(grid(['table', 'files', 'size'], rows));
      const total = sizeText(tables.reduce((sum, { bytes }) => sum + bytes, 0));
      print(
        apply
          ? `Removed ${total}.`
          : `Nothing was removed. --apply frees ${total}, and --json names the files.`,
      );
    });
}
