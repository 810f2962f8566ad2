import { inspect } from 'node:util';
import type { RunResult } from '@mw/mapreduce';
import {
  countText,
  counted,
  durationText,
  percentText,
  sizeText,
} from '@mw/partitioned-store/text';
import type { Comparison } from '@mw/project';
import { verifiedText } from './checks.js';
import { grid } from './grid.js';
import { visible } from './terminal.js';

export function jobSummary({ stages, counters, workers, retries, ms }: RunResult): string {
  const lines = stages.flatMap(({ map, shuffle, reduce, partitions, heavyKeys }, index) => {
    const name = (phase: string) =>
      `${stages.length > 1 ? `stage ${index + 1} ` : ''}${phase}`.padEnd(
        stages.length > 1 ? 16 : 8,
      );
    const largest = Math.max(...partitions.map(({ records }) => records));
    return [
      `${name('map')} ${counted(map.rows, 'row')} to ${counted(map.pairs, 'pair')}${index === 0 ? `, ${durationText(map.ms)}` : ''}`,
      `${name('shuffle')} ${counted(shuffle.records, 'record')}, ${sizeText(shuffle.bytes)} in ${counted(shuffle.runs, 'sorted run')}; ` +
        `the largest of ${counted(partitions.length, 'partition')} has ${countText(largest)}`,
      ...heavyKeys.map(({ key, records, share, parts }) => {
        const outcome =
          parts > 1
            ? `was split over ${parts} tasks`
            : 'could not be split; a job allows that with `split` or `aggregate`';
        return `${name('skew')} the key ${visible(inspect(key, { breakLength: Infinity }))} has ${counted(records, 'record')} (${percentText(share)}), and ${outcome}`;
      }),
      `${name('reduce')} ${counted(reduce.keys, 'key')} to ${counted(reduce.pairs, 'pair')}, ${durationText(reduce.ms)}`,
    ];
  });
  for (const [name, count] of Object.entries(counters))
    lines.push(`counter  ${visible(name)} = ${count}`);
  const again = retries > 0 ? `, with ${counted(retries, 'task')} run again` : '';
  return [...lines, `Done in ${durationText(ms)} on ${counted(workers, 'worker')}${again}.`].join(
    '\n',
  );
}

export function comparisonText({ tables }: Comparison): string {
  if (tables.length === 0) return 'The project has no MapReduce models.';
  const rows = tables.map(({ name, status, rows: count, ms }) => [
    name,
    status,
    count === undefined ? '' : countText(count),
    ...[ms?.program, ms?.twin].map((each) =>
      each === undefined ? '' : countText(Math.round(each)),
    ),
  ]);
  const details = tables.filter(({ status }) => status !== 'equal').map(verifiedText);
  return [grid(['model', 'result', 'rows', 'job ms', 'SQL ms'], rows), ...details].join('\n');
}
