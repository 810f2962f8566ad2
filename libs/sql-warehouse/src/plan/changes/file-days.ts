/** Which days of a date or timestamp column a data file holds, from the statistics in the log. */
import type { Column, DataFile, FileSet, PartitionKey, PrimitiveType } from '@mw/partitioned-store';
import { decodeStatistics, partitionKey, safeRange } from '@mw/partitioned-store/internal';
import { dayNumber } from '../reach/day-map.js';
import { dayIn, slackIn } from '../reach/zones.js';
import { listed, spread, type Scope } from '../scope.js';

/** Where clocks go back across midnight, an instant this much later can have an earlier day. */
export const CLOCK_CHANGE_MS = 3 * 3_600_000;

/** An end that is not known is infinite. With only NULLs, `first` is after `last`. */
export function daysIn(file: DataFile, column: Column, timezone: string, marginMs = 0) {
  const type = column.type as PrimitiveType;
  const recorded = decodeStatistics(file.stats)(column.name);
  const { min, max, nulls, rows } = safeRange(type, recorded);
  const dayOf = (bound: unknown, side: -1 | 1) => {
    const zone = type === 'timestamp' ? timezone : 'UTC';
    const day =
      typeof bound === 'bigint'
        ? dayIn(Number(bound) / 1000 + side * marginMs, zone)
        : Number(bound ?? NaN);
    return Number.isNaN(day) ? side * Infinity : day;
  };
  if (nulls !== undefined && nulls === rows)
    return { first: Infinity, last: -Infinity, hasNull: true };
  return { first: dayOf(min, -1), last: dayOf(max, 1), hasNull: nulls !== 0 };
}

/** Tells whether a file may have a row whose day of `column` is in `scope`. */
export function mayHoldDays(scope: Exclude<Scope, 'all'>, column: Column, timezone: string) {
  const spans = [
    ...scope.keys.flatMap((key) => (key === null ? [] : { from: key, to: key })),
    ...scope.spans,
  ].map(({ from, to }) => ({
    from: from === undefined ? -Infinity : dayNumber(from),
    to: to === undefined ? Infinity : dayNumber(to),
  }));
  const marginMs = slackIn(timezone) * CLOCK_CHANGE_MS;
  const wantsNull = scope.keys.includes(null);
  return (file: DataFile): boolean => {
    const { first, last, hasNull } = daysIn(file, column, timezone, marginMs);
    return (wantsNull && hasNull) || spans.some(({ from, to }) => !(first > to || last < from));
  };
}

/**
 * The days of `column` in some partitions that are yet to be computed, if those are like the stored
 * ones. Undefined if the stored ones show no pattern.
 */
export function assumedDays(
  table: FileSet,
  column: Column,
  keys: readonly PartitionKey[],
  timezone: string,
): readonly PartitionKey[] | undefined {
  const partition = table.columns.find(({ name }) => name === table.partitionBy[0]);
  if (partition?.type !== 'date' || keys.includes(null)) return undefined;
  let before = Infinity;
  let after = -Infinity;
  for (const file of table.files) {
    const day = dayNumber(partitionKey(table, file) ?? '');
    // Bounds are widened by a millisecond, for writers that round them. A guess does better without.
    const { first, last } = daysIn(file, column, timezone, -1);
    if (Number.isNaN(day)) continue;
    before = Math.min(before, first - day);
    after = Math.max(after, last - day);
  }
  if (!(before <= after && after - before <= 31)) return undefined;
  const days = spread(listed(keys), [{ from: [before], to: [after] }]);
  return days === 'all' ? undefined : days.keys;
}
