import { join } from 'node:path';
import { countText } from '@mw/partitioned-store/text';
import type { AdsOptions, ProductOptions } from '@mw/samples';
import { Argument, type Command } from 'commander';
import { wholeNumber } from '../context.js';
import { print } from '../print/terminal.js';

const percent = (part: number, whole: number) =>
  whole === 0 ? 'none' : `${((100 * part) / whole).toFixed(2)}%`;

export function generateCommand(program: Command): void {
  program
    .command('generate')
    .description('write made-up data for the ads or the product template')
    .addArgument(new Argument('<kind>', 'what to generate').choices(['ads', 'product']))
    .requiredOption('-o, --output <dir>', 'the folder to write into')
    .option('--start <day>', 'the first day (default: 2026-03-01)')
    .option('--days <count>', '(default: 7 for ads, 60 for product)', wholeNumber)
    .option('--seed <number>', 'equal options give equal bytes (default: 42)', wholeNumber)
    .option('--impressions <count>', 'ads: for each day (default: 80000)', wholeNumber)
    .option('--no-dirt', 'ads: leave out bad rows, such as duplicates and broken timestamps')
    .option('--events <count>', 'product: for each day (default: 1000)', wholeNumber)
    .action(async (kind: string, options: AdsOptions & ProductOptions, command: Command) => {
      if (kind === 'ads' && options.events !== undefined)
        command.error('error: --events is for product. For ads, use --impressions');
      if (kind === 'product' && (options.impressions !== undefined || options.dirt === false))
        command.error('error: --impressions and --no-dirt are for ads');
      await (kind === 'ads' ? writeAds(options) : writeProduct(options)).catch((error: unknown) => {
        if (error instanceof RangeError) command.error(`error: ${error.message}`);
        throw error;
      });
    });
}

async function writeAds(options: AdsOptions): Promise<void> {
  const { generateAds } = await import('@mw/samples');
  const { facts, dimensions, traffic } = await generateAds(options);
  await printRows(
    Object.entries({ ...facts, ...dimensions }).map(([name, { rows }]) => [name, rows]),
  );
  const { impressions, clicks, conversions, hotImpressions } = traffic;
  print(
    `ctr ${percent(clicks, impressions)}, cvr ${percent(conversions, clicks)}. The hot campaign has ${percent(hotImpressions, impressions)} of impressions.`,
  );
  print(`The exact counts are in ${join(options.output, 'manifest.json')}.`);
}

async function writeProduct(options: ProductOptions): Promise<void> {
  const { generateProduct } = await import('@mw/samples');
  const manifest = await generateProduct(options);
  await printRows(Object.entries(manifest.rows));
  print(`To add a day, run this again with --days ${manifest.options.days + 1}.`);
}

async function printRows(inputs: readonly (readonly [string, number])[]): Promise<void> {
  const { grid } = await import('../print/grid.js');
  print(
    grid(
      ['input', 'rows'],
      inputs.map(([name, rows]) => [name, countText(rows)]),
    ),
  );
}
