/** A plan: what a build would do with each table, how, and why. */
import { counted } from '@mw/partitioned-store/text';
import type { Plan } from '@mw/project';
import { describeKeys } from '@mw/project/internal';
import { details, label, orphanLines, tally } from './build.js';
import { problemLines } from './checks.js';
import { indent, visible } from './terminal.js';

type Planned = Plan['tables'][number];

function work({ computed, whole, update }: Planned): string | undefined {
  const isUnnamed = update?.by === 'partitions' && whole;
  if (update?.by === 'keys' || update?.by === 'totals' || isUnnamed) return update.text;
  if (computed[0] === '*') return 'the whole table';
  if (computed.length === 0) return whole ? 'every partition' : undefined;
  return `${counted(computed.length, 'partition')}: ${describeKeys(computed)}`;
}

function linesOf(table: Planned, onSpark: boolean): string[] {
  const { status, reason, reach = [], file = '', pending, update, held } = table;
  const cause = ({ because = '', line }: { because?: string; line?: number }) =>
    line === undefined ? because : `${file}:${line}: ${because}`;
  const computes = work(table);
  const whole = update?.because === undefined ? table.alwaysWhole : update;
  const lines = [
    computes && `computes ${computes}${pending ? ', and leaves others stale' : ''}`,
    (status === 'stale' || status === 'skipped') && `because  ${reason}`,
    update?.assumed && 'assumes  that every row which its inputs compute will change',
    whole && `whole    ${cause(whole)}`,
    // A model that could keep totals is computed whole only while its inputs are small.
    table.alwaysWhole?.rewrite && `hint     ${table.alwaysWhole.rewrite}`,
    held && `held     ${held}`,
    onSpark &&
      table.oneTask &&
      "runs     as one Spark task, because its work can't be divided by partition",
    ...reach.map(
      (each) =>
        `reads    ${each.input}: ${each.reach}${each.because === undefined || each.because === whole?.because ? '' : ` (${cause(each)})`}`,
    ),
  ];
  return lines.filter((line) => typeof line === 'string');
}

export function planText(plan: Plan, onSpark: boolean): string {
  const { tables, orphans } = plan;
  const blocks = tables.map((table) =>
    [
      `${label(table)} ${table.name}`,
      ...linesOf(table, onSpark).map((line) => indent(visible(line), 8)),
      ...details(table),
    ].join('\n'),
  );
  return [
    ...blocks,
    '',
    ...problemLines(plan),
    `${tally(tables) || 'No tables'}.`,
    ...orphanLines(orphans),
  ].join('\n');
}
