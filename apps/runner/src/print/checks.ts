import { counted } from '@mw/partitioned-store/text';
import type { CheckResult, SqlProblems, Verified } from '@mw/project';
import { describeKeys } from '@mw/project/internal';
import { rowGrid } from './grid.js';
import { errorText, indent, paint, visible } from './terminal.js';

const where = (partitions: CheckResult['partitions']) =>
  partitions[0] === '*' ? '' : ` in ${visible(describeKeys(partitions))}`;

/** A check that found rows. A build shows the rows of errors only, to stay readable. */
export function checkText(check: CheckResult, withRows = check.severity === 'error'): string {
  const { table, name, severity, file, line, violations, partitions, rows } = check;
  const label = severity === 'error' ? paint('red', 'error:') : paint('yellow', 'warning:');
  if (check.whole) return `${label} ${file}:${line}: ${table} fails "${visible(name)}"`;
  const head = `${label} ${file}:${line}: ${table} fails "${visible(name)}" on ${counted(violations, 'row')}${where(partitions)}`;
  return withRows ? `${head}\n${indent(rowGrid(rows))}` : head;
}

/** The saved queries and macros that are broken. */
export function problemLines({ brokenQueries = [], macroErrors = [] }: SqlProblems): string[] {
  return [
    ...macroErrors.map(errorText),
    ...brokenQueries.map(
      ({ name, error }) =>
        `The saved query ${visible(name)} is broken.\n${indent(errorText(error))}`,
    ),
  ];
}

export function verifiedText({
  name,
  status,
  reason,
  error,
  partitions,
  missing,
  unexpected,
}: Verified): string {
  const head = `${paint(status === 'equal' ? 'green' : status === 'skipped' ? 'yellow' : 'red', status.padEnd(9))} ${name}`;
  if (error) return `${head}\n${indent(errorText(error))}`;
  if (!partitions) return reason === undefined ? head : `${head}: ${reason}`;
  const sides = [
    [missing, 'that the SQL gives and the model lacks'],
    [unexpected, 'that the model has and the SQL does not give'],
  ] as const;
  const parts = sides.flatMap(([side, what]) =>
    side?.count ? indent(`${counted(side.count, 'row')} ${what}:\n${rowGrid(side.rows)}`) : [],
  );
  return [head + where(partitions), ...parts].join('\n');
}
