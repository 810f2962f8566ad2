import type { SkewOptions } from '@mw/skew-bench';
import { Option, type Command } from 'commander';
import {
  interruptible,
  JSON_FLAG,
  open,
  projectCommand,
  wholeNumber,
  type ProjectFlags,
} from '../context.js';
import { statusLine } from '../print/status-line.js';
import { print, printJson } from '../print/terminal.js';

interface Flags extends ProjectFlags, Omit<SkewOptions, 'modes'> {
  readonly modes?: string[];
  readonly table?: string;
  readonly key?: string;
  readonly spark?: string;
  readonly json?: boolean;
}

export function skewCommand(program: Command): void {
  projectCommand(
    program,
    'skew',
    'measure how much a hot key slows a job and what helps, or profile a table',
  )
    .option('--rows <count>', 'of each data set (default: 3000000)', wholeNumber)
    .option(
      '--modes <modes...>',
      'uniform, skewed, skewed_salted, skewed_adaptive or all; also uniform_adaptive',
    )
    .addOption(
      new Option('--workload <name>', '(default: stress)').choices(['simple', 'stress', 'join']),
    )
    .addOption(
      new Option('--distribution <name>', 'of the skewed data (default: hot)').choices([
        'hot',
        'zipf',
      ]),
    )
    .option('--hot-share <share>', '(default: 0.8)', Number)
    .option('--exponent <number>', 'for zipf (default: 1.5)', Number)
    .option('--campaigns <count>', '(default: 200)', wholeNumber)
    .option('--seed <number>', '(default: 42 for uniform data, 43 for skewed)', wholeNumber)
    .option('--partitions <count>', '(default: 4)', wholeNumber)
    .option('--salt-buckets <count>', '(default: 8)', wholeNumber)
    .option('--repeats <count>', 'timed runs after the warm-up (default: 3)', wholeNumber)
    .option('--workers <count>', '(default: one for each core)', wholeNumber)
    .option('-o, --output <dir>', 'for the data, results and charts', 'skew-results')
    .option('--spark <url>', 'also run the modes as Spark SQL, at sc://host:port')
    .option('--table <table>', "in place of the benchmark, profile this table of the project's")
    .option('--key <column>', 'by this column')
    .option(...JSON_FLAG)
    .addHelpText(
      'after',
      `
Examples:
  mw skew --rows 500000
  mw skew --workload join --modes skewed skewed_adaptive
  mw skew --table core.events --key country --partitions 16`,
    )
    .action(async (flags: Flags, command: Command) => {
      const { table, key, json } = flags;
      if ((table === undefined) !== (key === undefined))
        command.error('error: --table and --key go together');
      const [bench, texts] = await Promise.all([
        import('@mw/skew-bench'),
        import('../print/skew.js'),
      ]);
      if (table !== undefined && key !== undefined) {
        const { project, signal } = await open(flags);
        const profile = await bench.profileKey(await project.snapshot(table), key, {
          partitions: flags.partitions,
          signal,
        });
        return json ? printJson(profile) : print(texts.profileText(profile));
      }
      const spark = flags.spark === undefined ? undefined : await import('@mw/spark');
      const session = await spark?.SparkSession.open(flags.spark ?? '');
      let doing = '';
      const { stop } = statusLine(() => doing);
      const modes = flags.modes?.flatMap((list) => list.split(',')) as SkewOptions['modes'];
      const options = {
        ...flags,
        modes,
        signal: interruptible(),
        onProgress: (now: string) => (doing = now),
      };
      try {
        const engines = spark && session ? [await spark.skewEngine(session)] : [];
        const report = await bench.runSkew({ ...options, engines }).finally(stop);
        return json ? printJson(report) : print(texts.skewText(report));
      } finally {
        await session?.close();
      }
    });
}
