import { join } from 'node:path';
import { countText } from '@mw/partitioned-store/text';
import type { AdsOptions } from '@mw/samples';
import { Argument, type Command } from 'commander';
import { wholeNumber } from '../context.js';
import { print } from '../print/terminal.js';

const percent = (part: number, whole: number) =>
  whole === 0 ? 'none' : `${((100 * part) / whole).toFixed(2)}%`;

export function generateCommand(program: Command): void {
  program
    .command('generate')
    .description(
      'write made-up ad logs for the ads template, with a manifest that counts their bad rows',
    )
    .addArgument(new Argument('<kind>', 'what to generate').choices(['ads']))
    .requiredOption('-o, --output <dir>', 'the folder to write into')
    .option('--start <day>', 'the first day (default: 2026-03-01)')
    .option('--days <count>', '(default: 7)', wholeNumber)
    .option('--impressions <count>', 'for each day (default: 80000)', wholeNumber)
    .option('--seed <number>', 'equal options give equal bytes (default: 42)', wholeNumber)
    .option('--no-dirt', 'leave out bad rows, such as duplicates and broken timestamps')
    .action(async (_: string, options: AdsOptions, command: Command) => {
      const [{ generateAds }, { grid }] = await Promise.all([
        import('@mw/samples'),
        import('../print/grid.js'),
      ]);
      const { facts, dimensions, traffic } = await generateAds(options).catch((error: unknown) => {
        if (error instanceof RangeError) command.error(`error: ${error.message}`);
        throw error;
      });
      print(
        grid(
          ['input', 'rows'],
          Object.entries({ ...facts, ...dimensions }).map(([name, { rows }]) => [
            name,
            countText(rows),
          ]),
        ),
      );
      const { impressions, clicks, conversions, hotImpressions } = traffic;
      print(
        `ctr ${percent(clicks, impressions)}, cvr ${percent(conversions, clicks)}. The hot campaign has ${percent(hotImpressions, impressions)} of impressions.`,
      );
      print(`The exact counts are in ${join(options.output, 'manifest.json')}.`);
    });
}
