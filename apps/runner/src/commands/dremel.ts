import { Option, type Command } from 'commander';
import { interruptible } from '../context.js';
import type * as actions from '../dremel/actions.js';
import type { Input } from '../dremel/files.js';

/** A comma inside a quoted name is part of the name. */
const paths = (list: string, earlier: readonly string[] = []) => [
  ...earlier,
  ...(list.match(/(?:"(?:[^"\\]|\\.)*"|[^,])+/g) ?? []),
];

const SELECT = [
  '-s, --select <paths>',
  'only these columns or groups, with commas between',
  paths,
] as const;
const SCHEMA = '--schema <file>';

async function run(file: string, action: (library: typeof actions, input: Input) => Promise<void>) {
  const signal = interruptible();
  const [library, { withInput }] = await Promise.all([
    import('../dremel/actions.js'),
    import('../dremel/files.js'),
  ]);
  await withInput(file, signal, (input) => action(library, input));
}

export function dremelCommand(program: Command): void {
  const dremel = program
    .command('dremel')
    .description('turn nested records into columns, and back')
    .addHelpText(
      'after',
      `
A file may be -, for standard input. Examples:
  mw dremel shred events.jsonl --output events.parquet
  mw dremel assemble events.parquet --select id,items.price
  mw dremel fsm events.parquet --format mermaid`,
    );

  dremel
    .command('shred')
    .description('show the (value, r, d) entries of each column, or write them as Parquet')
    .argument('<file>', 'JSON or JSON Lines')
    .option(SCHEMA, 'one path a line, such as items[*].id! (default: inferred)')
    .option('--strict', 'fail on a field that is not in the schema')
    .addOption(
      new Option('-f, --format <format>', "(default: table, or by the output's name)").choices([
        'table',
        'json',
        'parquet',
      ]),
    )
    .option('-o, --output <file>', 'replaced only on success')
    .action(
      (
        file: string,
        flags: actions.Flags & { format?: 'table' | 'json' | 'parquet' },
        command: Command,
      ) => {
        const { output } = flags;
        const format =
          flags.format ??
          (output === undefined ? 'table' : /\.jsonl?$/i.test(output) ? 'json' : 'parquet');
        if (format === 'parquet' && output === undefined)
          command.error('error: --format parquet needs --output');
        return run(file, ({ shred }, input) => shred(input, flags, format));
      },
    );

  dremel
    .command('assemble')
    .description('print the records of some columns as JSON Lines')
    .argument('<file>', 'Parquet, or the output of shred --format json')
    .option(...SELECT)
    .option('--trace', 'print each step in place of the records')
    .option('-o, --output <file>', 'replaced only on success')
    .action((file: string, flags: actions.Flags) =>
      run(file, ({ assemble }, input) => assemble(input, flags)),
    );

  dremel
    .command('fsm')
    .description('show the automaton that assembles records')
    .argument('[file]', 'a schema, a Parquet file, or records in a .json or .jsonl file')
    .option(SCHEMA, 'read this file as a schema, whatever its extension')
    .option(...SELECT)
    .addOption(new Option('-f, --format <format>').choices(['table', 'mermaid']).default('table'))
    .action((file: string | undefined, flags: actions.Flags, command: Command) => {
      const given =
        flags.schema ?? file ?? command.error('error: name a schema, a Parquet file or records');
      return run(given, ({ fsm }, input) => fsm(input, flags));
    });
}
