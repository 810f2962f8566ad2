import { join, resolve } from 'node:path';
import { counted } from '@mw/partitioned-store/text';
import type { Command } from 'commander';
import { BRANCH_FLAG, finish, open, projectCommand, type ProjectFlags } from '../context.js';
import { print, printError } from '../print/terminal.js';

export function reportCommand(program: Command): void {
  projectCommand(
    program,
    'report',
    'write one HTML file with the dashboard, lineage, tables and checks',
  )
    .option(
      '-o, --output <dir>',
      "for index.html and each chart's SVG and PNG (default: the project's report/)",
    )
    .option(...BRANCH_FLAG)
    .action(
      async (flags: ProjectFlags & { readonly output?: string; readonly branch?: string }) => {
        const { project, signal } = await open(flags);
        const { writeReport } = await import('@mw/report');
        const dir = resolve(flags.output ?? join(project.dir, 'report'));
        const { page, charts, problems } = await writeReport(
          await project.overview({ branch: flags.branch, signal }),
          dir,
          { signal },
        );
        problems.forEach(printError);
        print(
          `The report is at ${page}${charts.length > 0 ? `, with ${counted(charts.length, 'chart')} beside it` : ''}`,
        );
        finish(problems.length === 0);
      },
    );
}
