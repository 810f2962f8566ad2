import { countText, counted, percentText } from '@mw/partitioned-store/text';
import type { Comparison, KeyProfile, SkewReport } from '@mw/skew-bench';
import { grid } from './grid.js';

const fixed = (value: number | null) => value?.toFixed(2) ?? '';

function comparisonLine({ name, engine, modes, ratio, differs }: Comparison): string {
  const caveat =
    differs === undefined
      ? ': one run is too few to tell it from noise'
      : differs
        ? ''
        : ': no clear difference, because the ranges of times overlap';
  return `${engine}: ${name} = ${fixed(ratio)} (${modes.join(' / ')})${caveat}`;
}

export function skewText({
  measurements,
  comparisons,
  greatestGain,
  cores,
  files,
}: SkewReport): string {
  const rows = measurements.map(({ record: each }) => [
    each.engine,
    each.mode,
    fixed(each.elapsed_sec),
    `${fixed(each.elapsed_min_sec)} to ${fixed(each.elapsed_max_sec)}`,
    fixed(each.partition_skew_ratio),
    fixed(each.slowest_task_sec),
    each.peak_memory_mb === null ? '' : `${countText(each.peak_memory_mb)} MB`,
  ]);
  const balance = measurements.flatMap(({ record: { engine, mode }, partitionRows }) =>
    partitionRows.length > 0
      ? `  ${`${engine}: ${mode}`.padEnd(24)} ${partitionRows.map((count) => countText(count).padStart(10)).join(' ')}`
      : [],
  );
  return [
    grid(['engine', 'mode', 'seconds', 'spread', 'skew ratio', 'slowest task', 'peak'], rows),
    ...(balance.length > 0 ? ['Rows in each partition:', ...balance, ''] : []),
    ...comparisons.map(comparisonLine),
    ...(greatestGain === undefined
      ? []
      : [
          `On ${counted(cores, 'core')}, removing the skew can make this at most ${fixed(greatestGain)} times as fast.`,
        ]),
    "Every run gave DuckDB's rows. DuckDB shuffles nothing, so its time is only a reference.",
    `Wrote ${files.join(', ')}`,
  ].join('\n');
}

export function profileText(profile: KeyProfile): string {
  const { rows, keys, topKeys, heavyKeys, partitionRows, skewRatio, saltBuckets, saltedSkewRatio } =
    profile;
  const top = topKeys.map((each) => [
    each.key,
    countText(each.rows),
    percentText(each.share),
    each.heavy ? 'heavy' : '',
  ]);
  return [
    `${counted(rows, 'row')} and ${counted(keys, 'key')}. The most frequent:`,
    grid(['key', 'rows', 'share', ''], top),
    `Rows in each of ${counted(partitionRows.length, 'partition')}: ${partitionRows.map(countText).join('  ')}`,
    `Skew ratio: ${fixed(skewRatio)}`,
    saltBuckets > 1
      ? `Suggested salt buckets: ${saltBuckets}, for ${counted(heavyKeys, 'heavy key')}. The ratio would be ${fixed(saltedSkewRatio)}.`
      : 'Suggested salt buckets: 1. Salting would not help.',
  ].join('\n');
}
