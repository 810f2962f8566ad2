import { counted } from '@mw/partitioned-store/text';
import { Option, type Command } from 'commander';
import { BRANCH_FLAG, open, projectCommand, SELECT_FLAG, type ProjectFlags } from '../context.js';
import { print } from '../print/terminal.js';

interface Flags extends ProjectFlags {
  readonly duckdb?: string;
  readonly parquet?: string;
  readonly select?: string[];
  readonly branch?: string;
  readonly force?: boolean;
}

export function exportCommand(program: Command): void {
  projectCommand(program, 'export', 'copy the published tables for other tools')
    .addOption(new Option('--duckdb <file>', 'into one DuckDB database').conflicts('parquet'))
    .option('--parquet <dir>', 'into a Hive-style tree of Parquet files')
    .option(...SELECT_FLAG)
    .option(...BRANCH_FLAG)
    .option('--force', 'replace an earlier export')
    .action(
      async ({ duckdb, parquet, select, branch, force, ...flags }: Flags, command: Command) => {
        const path =
          duckdb ?? parquet ?? command.error('error: give --duckdb FILE or --parquet DIR');
        const { project, signal } = await open(flags);
        const format = duckdb === undefined ? 'parquet' : 'duckdb';
        const tables = await project.export(format, path, { select, branch, force, signal });
        const rows = tables.reduce((total, table) => total + table.rows, 0);
        print(`Wrote ${counted(tables.length, 'table')} with ${counted(rows, 'row')} to ${path}`);
      },
    );
}
