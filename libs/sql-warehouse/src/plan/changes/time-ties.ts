/** How far the times in a table's rows are from their partition's day, by the statistics in the log. */
import type { Column, FileSet } from '@mw/partitioned-store';
import { partitionKey } from '@mw/partitioned-store/internal';
import { chain, dayNumber, SAME, type Band } from '../reach/day-map.js';
import { slackIn } from '../reach/zones.js';
import { CLOCK_CHANGE_MS, daysIn } from './file-days.js';

/** A column that strays further than this has little to do with the partition. */
const MAX_DAYS = 31;

/**
 * The band of a row's partition that holds its day of `column`, in every row of these versions.
 * Undefined if there is no narrow one, or if only one of the two may be NULL.
 */
export function tieOf(
  versions: readonly FileSet[],
  column: Column,
  timezone: string,
): Band | undefined {
  let before = Infinity;
  let after = -Infinity;
  for (const table of versions) {
    for (const file of table.files) {
      const key = partitionKey(table, file);
      const margin = slackIn(timezone) * CLOCK_CHANGE_MS;
      const { first, last, hasNull } = daysIn(file, column, timezone, margin);
      if (key === null ? first <= last : hasNull) return undefined;
      if (key === null) continue;
      before = Math.min(before, first - dayNumber(key));
      after = Math.max(after, last - dayNumber(key));
    }
  }
  if (before > after) return SAME;
  return after - before <= MAX_DAYS ? { from: chain([before]), to: chain([after]) } : undefined;
}
