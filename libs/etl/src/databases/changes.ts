/** A spool of changes from a log, and the SQL that keeps the last one of each key. */
import type { MatchedTable } from './match-table.js';
import type { Spool } from './spool.js';

/** The changes to one table, numbered in order. */
export interface Changes {
  readonly spool: Spool;
  readonly count: number;
  /** The number of its last truncate. */
  readonly truncatedAt: number | undefined;
  /** Some update left out a value that it did not change. */
  readonly lacksValues: boolean;
  /** Some change does not tell enough to be applied. */
  readonly isIncomplete: boolean;
}

/** A change's mark: its number, its kind, and a 1 for each value that it leaves out. */
export function changeMark(number: number, isDelete: boolean, cells: readonly unknown[]): string {
  const omitted = cells.map((cell) => (cell === undefined ? 1 : 0));
  return `${number} ${isDelete ? 'delete' : 'upsert'} ${omitted.join('')}`;
}

/**
 * A row for each key that changed since the last truncate. Beside a spool's columns it has `deleted`,
 * and `kept0`, `kept1` and so on, which are true where no change gave that column's value.
 */
export function lastChangesSql({ columns }: MatchedTable, changes: Changes): string {
  const cells = columns.map(({ isKey }, n) => {
    const omitted = `omitted[${n + 1}] = '1'`;
    return isKey
      ? `c${n}, false as kept${n}`
      : `arg_max_null(c${n}, number) filter (not ${omitted}) as c${n}, bool_and(${omitted}) as kept${n}`;
  });
  const key = columns.flatMap(({ isKey }, n) => (isKey ? `c${n}` : []));
  return `select null::varchar as mark, arg_max(kind, number) = 'delete' as deleted, ${cells.join(', ')}
    from (select *, split_part(mark, ' ', 1)::bigint as number, split_part(mark, ' ', 2) as kind,
      split_part(mark, ' ', 3) as omitted ${changes.spool.sql(columns.length)})
    where number > ${changes.truncatedAt ?? 0} group by ${key.join(', ')}`;
}
