import { join } from 'node:path';
import type { Command } from 'commander';
import { print } from '../print/terminal.js';

interface Flags {
  readonly template?: string;
  readonly sample?: boolean;
}

export function initCommand(program: Command): void {
  program
    .command('init')
    .description('start a project')
    .argument('<dir>', 'its folder')
    .option(
      '--template <name>',
      'start from a complete warehouse: ads, clickstream, product or sparkify',
    )
    .option('--sample', "put made-up data in the template's data/")
    .action(async (dir: string, { template, sample }: Flags, command: Command) => {
      if (sample && template === undefined) command.error('error: --sample needs a --template');
      const { initProject } = await import('@mw/project');
      await initProject(dir, { template });
      if (sample && template !== undefined) {
        const { writeSample } = await import('@mw/samples/internal');
        await writeSample(template, join(dir, 'data'));
      }
      const steps = [
        ...(sample ? [] : [`Put your files in ${join(dir, 'data')}`]),
        `cd ${dir}`,
        ...(template === undefined ? ['mw add data/orders.csv --table raw.orders'] : []),
        'mw build',
        ...(template === undefined ? [] : ['mw report']),
      ];
      print(`Created a project in ${dir}. Next:\n${steps.map((step) => `  ${step}`).join('\n')}`);
      print(
        'Git ignores warehouse/. Back it up: it keeps the rows of files that you later archive.',
      );
    });
}
