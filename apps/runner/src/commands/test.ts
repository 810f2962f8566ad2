import { counted } from '@mw/partitioned-store/text';
import type { Command } from 'commander';
import {
  finish,
  JSON_FLAG,
  open,
  projectCommand,
  SELECT_FLAG,
  type ProjectFlags,
} from '../context.js';
import { errorText, indent, paint, print, printJson, visible } from '../print/terminal.js';

interface Flags extends ProjectFlags {
  readonly select?: string[];
  readonly json?: boolean;
}

export function testCommand(program: Command): void {
  projectCommand(
    program,
    'test',
    'run the unit tests of models in tests/*.yaml, and try the saved queries',
  )
    .option(...SELECT_FLAG)
    .option(...JSON_FLAG)
    .action(async ({ select, json, ...flags }: Flags) => {
      const { project, signal } = await open(flags);
      const report = await project.test({ select, signal });
      finish(report.ok);
      if (json) return printJson(report);
      for (const { name, model, error } of report.tests) {
        print(
          `${error ? paint('red', 'failed') : paint('green', 'passed')} ${visible(`${model}: ${name}`)}`,
        );
        if (error) print(indent(errorText(error)));
      }
      const { problemLines } = await import('../print/checks.js');
      problemLines(report).forEach(print);
      const total = report.tests.length;
      const failed = report.tests.filter(({ error }) => error).length;
      print(
        total > 0
          ? `${counted(total, 'test')}: ${total - failed} passed, ${failed} failed.`
          : 'No tests. Write them in tests/*.yaml.',
      );
    });
}
