import { counted } from '@mw/partitioned-store/text';
import type { SourceDeclaration } from '@mw/project';
import { Option, type Command } from 'commander';
import {
  open,
  pairs,
  projectCommand,
  projectPath,
  repeated,
  wholeNumber,
  type ProjectFlags,
} from '../context.js';
import { print, tell } from '../print/terminal.js';
import { addDatabase, namesDatabase, type DatabaseFlags } from './add-database.js';

interface Flags
  extends
    ProjectFlags,
    Pick<DatabaseFlags, 'from' | 'key' | 'history' | 'sync'>,
    Pick<
      SourceDeclaration,
      | 'partition'
      | 'format'
      | 'delimiter'
      | 'encoding'
      | 'decimal'
      | 'nulls'
      | 'sheet'
      | 'endpoint'
      | 'region'
      | 'anonymous'
      | 'escape'
      | 'totals'
    > {
  readonly table: string;
  readonly header: boolean;
  readonly truncate?: string[];
  readonly zipEntries?: string;
  readonly headerRow?: number;
  readonly dateFormat?: Record<string, string>;
  readonly maxRejects?: string | number;
  readonly onChange?: SourceDeclaration['on_change'];
  readonly onDuplicate?: SourceDeclaration['on_duplicate'];
  readonly freshWithin?: string;
}

export function addCommand(program: Command): void {
  projectCommand(
    program,
    'add',
    'infer a source from every row of some files or of a database table, and write it into mw.yaml',
  )
    .argument(
      '<files...>',
      'files, folders, globs or s3:// URLs; quote a glob, so that it matches later files too. With --from, a database',
    )
    .requiredOption('-t, --table <layer.name>', 'the table to load them into')
    .option(
      '--from <table>',
      "a table or view of a database, such as '${DATABASE_URL}' or a SQLite file",
    )
    .option(
      '--key <columns>',
      "what tells rows apart (default: a database's primary key)",
      repeated,
    )
    .option('--history', 'with a key, also keep every version of each row')
    .addOption(
      new Option('--sync <how>', 'with --from, read snapshots or only the changes').choices([
        'snapshot',
        'replication',
      ]),
    )
    .option('--partition <column>', 'partition by this column; a timestamp stands for its day')
    .addOption(
      new Option(
        '--format <format>',
        "the kind of file (default: by each one's content and name)",
      ).choices([
        'csv',
        'tsv',
        'json',
        'jsonl',
        'parquet',
        'xlsx',
        'delta',
        'access-log',
        'elb-log',
      ]),
    )
    .option('--sheet <name>', "a workbook's sheet")
    .option('--endpoint <url>', "for s3://, another server than Amazon's")
    .option('--region <name>', "for s3://, the bucket's region")
    .option('--anonymous', 'for s3://, send no credentials, as for a public bucket')
    .option('--zip-entries <glob>', 'the files to read inside each zip (default: all)')
    .option('--delimiter <char>', 'the separator, with \\t for a tab (default: found in each file)')
    .option(
      '--encoding <name>',
      'such as windows-1252 (default: UTF-8, or as a byte-order mark says)',
    )
    .option('--header-row <line>', "the header's line (default: found in each file)", wholeNumber)
    .option('--no-header', 'the files have no header')
    .addOption(
      new Option(
        '--escape <char>',
        'what comes before a quote inside quotes (default: found in each file)',
      ).choices(['"', '\\']),
    )
    .addOption(
      new Option('--totals <what>', 'set rows of totals aside, or load them as data').choices([
        'skip',
        'keep',
      ]),
    )
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .option(
      '--date-format <column=format>',
      "how a column's dates are written, such as day=%d/%m/%Y",
      pairs,
    )
    .option(
      '--truncate <column>',
      "cut a timestamp's digits past microseconds; may be repeated",
      repeated,
    )
    .option('--nulls <text>', 'text that means NULL; may be repeated', repeated)
    .option(
      '--max-rejects <limit>',
      'bad rows to allow in a file: a count, or a share such as 1%',
      (text) => (text.endsWith('%') ? text : wholeNumber(text)),
    )
    .addOption(
      new Option('--on-change <what>', 'what a rewritten file means').choices(['replace', 'keep']),
    )
    .addOption(
      new Option(
        '--on-duplicate <what>',
        'what to do with equal files under unrelated names',
      ).choices(['skip', 'load']),
    )
    .option('--fresh-within <time>', 'fail when no rows have arrived for this long, such as 36h')
    .action(async (paths: string[], flags: Flags) => {
      if (namesDatabase(paths, flags)) return addDatabase(paths, flags);
      const { project, signal } = await open(flags);
      const files = paths.map((path) => projectPath(project, path));
      const inferred = await project.add({
        table: flags.table,
        partition: flags.partition,
        key: flags.key?.flatMap((names) => names.split(',')),
        history: flags.history,
        format: flags.format,
        delimiter: flags.delimiter,
        encoding: flags.encoding,
        decimal: flags.decimal,
        nulls: flags.nulls,
        sheet: flags.sheet,
        endpoint: flags.endpoint,
        region: flags.region,
        anonymous: flags.anonymous,
        zip_entries: flags.zipEntries,
        escape: flags.escape,
        header: flags.header ? undefined : false,
        totals: flags.totals,
        truncate: flags.truncate,
        signal,
        files: files.length === 1 ? files.join('') : files,
        formats: flags.dateFormat,
        header_row: flags.headerRow,
        max_rejects: flags.maxRejects,
        on_change: flags.onChange,
        on_duplicate: flags.onDuplicate,
        fresh_within: flags.freshWithin,
      });

      const { rejectsTableName } = await import('@mw/etl/internal');
      const { grid } = await import('../print/grid.js');
      const rows = inferred.columns.map(
        ({ name, header, type, format: pattern, unit, samples, note }) => [
          name,
          header,
          [type, pattern ?? unit].join(' ').trim(),
          samples
            .map((sample) => (sample.length > 24 ? `${sample.slice(0, 24)}…` : sample))
            .join(' | ') + (note ? ` (${note})` : ''),
        ],
      );
      print(grid(['column', 'header', 'type', 'samples'], rows));
      const by =
        inferred.source.partition === undefined
          ? ''
          : `, partitioned by ${inferred.source.partition}`;
      print(
        `Added ${flags.table} to mw.yaml${by}, from ${counted(inferred.rows, 'row')} in ${counted(inferred.files, 'file')}. mw build loads it.`,
      );
      if (inferred.source.header === false && flags.header)
        tell(
          'The first row is data, so the source has `header: false`, and columns are matched by position. Rename them in mw.yaml.',
        );
      if (inferred.totals > 0)
        tell(
          `The build will set ${counted(inferred.totals, 'row')} of totals aside, in ${rejectsTableName(flags.table)}.`,
        );
      if (inferred.malformed > 0)
        tell(
          `The build will reject ${counted(inferred.malformed, 'malformed row')}, and show where.`,
        );
    });
}
